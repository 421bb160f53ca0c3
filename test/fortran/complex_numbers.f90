! A kernel passes complex numbers, and their functions have the host's precision.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module functions
  implicit none
  integer, parameter :: count = 23
contains
  complex(8) function turned(z)
    !$omp declare target
    complex(8), intent(in) :: z
    turned = z * (0, 1)
  end function

  subroutine apply4(z, r)
    !$omp declare target
    complex(4), value :: z
    complex(4) :: r(count)
    integer :: n
    n = -3
    r(1:5) = [exp(z), log(z), sqrt(z), sin(z), cos(z)]
    r(6:10) = [tan(z), sinh(z), cosh(z), tanh(z), asin(z)]
    r(11:15) = [acos(z), atan(z), asinh(z), acosh(z), atanh(z)]
    r(16:20) = [cmplx(abs(z), 0, 4), (1, 2) / z, z**2, z**n, z**5_8]
    r(21:23) = [z**0.5_4, z**(0.25, -0.5), cmplx(turned(cmplx(z, kind=8)), kind=4)]
  end subroutine

  subroutine apply8(z, r)
    !$omp declare target
    complex(8), value :: z
    complex(8) :: r(count)
    integer :: n
    n = -3
    r(1:5) = [exp(z), log(z), sqrt(z), sin(z), cos(z)]
    r(6:10) = [tan(z), sinh(z), cosh(z), tanh(z), asin(z)]
    r(11:15) = [acos(z), atan(z), asinh(z), acosh(z), atanh(z)]
    r(16:20) = [cmplx(abs(z), 0, 8), (1, 2) / z, z**2, z**n, z**5_8]
    r(21:23) = [z**0.5_8, z**(0.25, -0.5), cmplx(turned(cmplx(z, kind=8)), kind=8)]
  end subroutine
end module

program complexes
  use functions
  implicit none
  real(8), parameter :: parts(*) = [-30d0, -2d0, -0.8d0, -1d-5, 0d0, 1d-4, 0.6d0, 1.001d0, 7d0]
  integer, parameter :: n = size(parts)**2 - 1
  complex(8) :: z(n), double(count, n), expected8(count), total
  complex(4) :: single(count, n), expected4(count)
  real(8) :: far
  integer :: i, j
  z = pack([((cmplx(parts(i), parts(j), 8), i = 1, size(parts)), j = 1, size(parts))], &
           [((parts(i) /= 0 .or. parts(j) /= 0, i = 1, size(parts)), j = 1, size(parts))])
  total = 0
  !$omp target teams distribute parallel do map(from: single, double) reduction(+: total)
  do i = 1, n
    call apply4(cmplx(z(i), kind=4), single(:, i))
    call apply8(z(i), double(:, i))
    total = total + turned(z(i))
  end do
  do i = 1, n
    call apply4(cmplx(z(i), kind=4), expected4)
    call apply8(z(i), expected8)
    do j = 1, count
      if (abs(single(j, i) - expected4(j)) <= 10 * epsilon(1.0) * abs(expected4(j)) .and. &
          abs(double(j, i) - expected8(j)) <= 10 * epsilon(1d0) * abs(expected8(j))) cycle
      print *, j, z(i), single(j, i), expected4(j), double(j, i), expected8(j)
      error stop 1
    end do
  end do
  if (abs(total - turned(sum(z))) > 1d-10) error stop 2

  z(1) = (3d200, 4d200)
  !$omp target map(from: far)
  far = abs(z(1))
  !$omp end target
  if (abs(far - 5d200) > 1d186) error stop 3
end program
