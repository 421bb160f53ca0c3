! `collapse` runs all its iterations, when there are more than its counters' kind can hold.
!
! REQUIRES: cuda
! BUILD: %fc -O2 %s -o %t
! RUN: %t
program long
  implicit none
  integer :: i, j, k, n
  integer(8) :: total
  n = 2048 + command_argument_count()
  total = 0
  !$omp target teams distribute parallel do collapse(3) reduction(+: total)
  do k = 1, n
    do j = 1, n
      do i = 1, n
        if (i == j) total = total + k
      end do
    end do
  end do
  if (total /= 2048_8 * 2048 * 2049 / 2) error stop 1
end program
