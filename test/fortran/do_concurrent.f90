! `do concurrent` runs on a device, and brings back what it reduces.
!
! BUILD: %fc -O0 %s -o %t.O0 -fdo-concurrent-to-openmp=device
! BUILD: %fc -O2 %s -o %t.O2 -fdo-concurrent-to-openmp=device
! RUN: %t.O0
! RUN: %t.O2

module sums
  implicit none
contains
  real(8) function dot(a, b)
    real(8) :: a(:), b(:)
    integer :: i
    dot = 0
    do concurrent (i = 1:size(a)) reduce(+: dot)
      dot = dot + a(i) * b(i)
    end do
  end function
end module

program concurrent
  use sums
  implicit none
  integer :: i, j, largest, total
  real(8) :: t, b(300)
  real(8), allocatable :: a(:, :)
  allocate(a(0:2, 300))
  do concurrent (j = 1:300, i = 0:2) local(t)
    t = i + 1
    a(i, j) = t
  end do
  b = 2
  largest = 0
  total = 5
  do concurrent (j = 1:300, i = 0:2) reduce(max: largest) reduce(+: total)
    largest = max(largest, i * j)
    total = total + int(a(i, j))
  end do
  if (largest /= 600 .or. total /= 1805) error stop 1
  if (dot(a(2, :), b) /= 1800) error stop 2
end program
