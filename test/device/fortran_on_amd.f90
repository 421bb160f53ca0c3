! What the link adds for AMD's GPUs: turns at a `critical`, complex division and Bessel functions.
!
! REQUIRES: amdgcn
! BUILD: %fc -O2 %s -o %t
! RUN: %t

program amd
  implicit none
  integer :: orders(5) = [0, 1, 4, 30, 200]
  real(8) :: points(5) = [-2.5d0, 0.5d0, 3.9d0, 29.5d0, 210d0], first(5, 5), second(5, 5)
  complex :: quotient, divisor
  integer :: i, j, entered

  entered = 0
  quotient = (-5, 10)
  divisor = (1, 2)
  !$omp target parallel do map(entered, quotient) map(to: divisor)
  do i = 1, 100
    !$omp critical
    entered = entered + 1
    !$omp end critical
    if (i == 7) quotient = quotient / divisor
  end do
  if (entered /= 100) error stop "critical"
  if (quotient /= (3, 4)) error stop "division"

  !$omp target teams distribute parallel do collapse(2) map(from: first, second)
  do j = 1, 5
    do i = 1, 5
      first(i, j) = bessel_jn(orders(i), points(j))
      second(i, j) = bessel_yn(orders(i), abs(points(j)))
    end do
  end do
  do j = 1, 5
    call compare(first(:, j), bessel_jn(orders, points(j)))
    call compare(second(:, j), bessel_yn(orders, abs(points(j))))
  end do

contains
  subroutine compare(device, host)
    real(8), intent(in) :: device(:), host(:)
    if (all(device == host .or. abs(device - host) <= 1d-12 * abs(host))) return
    print *, device, "is not", host
    error stop
  end subroutine
end program
