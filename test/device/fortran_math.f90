! Fortran's numerical functions give on a GPU what they give on the host.
!
! REQUIRES: gpu
! BUILD: %fc -cpp -D%isa -O0 %s -o %t.O0
! BUILD: %fc -cpp -D%isa -O3 %s -o %t.O3
! RUN: %t.O0
! RUN: %t.O3

program math
  implicit none
  real(8) :: host(30), device(30), x
  integer :: i, n

  n = command_argument_count() + 3
  x = n / 4d0
  call evaluate(x, n, host)
  !$omp target map(from: device)
  call evaluate(x, n, device)
  !$omp end target
  do i = 1, size(host)
    if (.not. abs(device(i) - host(i)) <= merge(1d-6, 1d-14, i > 27) * abs(host(i))) then
      print *, "result", i, "is", device(i), "not", host(i)
      error stop
    end if
  end do

contains

  subroutine evaluate(x, n, r)
    !$omp declare target
    real(8), intent(in) :: x
    integer, intent(in) :: n
    real(8), intent(out) :: r(30)

    r(1) = exp(x)
    r(2) = sin(x) * cos(x)
    r(3) = tan(x)
    r(4) = log(x) + log10(x)
    r(5) = x**x
    r(6) = (-2 - 0 * x)**n
    r(7) = (0 * x)**(n - 3)
#ifdef amdgcn
    ! There flang 22 rejects a file that has exponents of both kinds.
    r(8) = x**(-n)
#else
    r(8) = x**int(-n, 8)
#endif
    r(9) = n**n
    r(10) = sqrt(x) + hypot(x, 2d0)
    r(11) = asin(x) + 2 * acos(x)
    r(12) = atan(x) + atan2(x, -1d0)
    r(13) = sinh(x) + cosh(x) + tanh(x)
    r(14) = asinh(x) + acosh(1 + x) + atanh(x)
    r(15) = erf(x) + 2 * erfc(x)
    r(16) = gamma(x) + log_gamma(x)
    r(17) = bessel_j0(x) + bessel_jn(n, x)
    r(18) = mod(-1d17, x + 1)
    r(19) = modulo(-10d0, x)
    r(20) = nint(-2 * x) + 10 * floor(-x) + 100 * ceiling(x)
    r(21) = anint(10 * x) + aint(10 * x) + nint(1d12 * x, 8)
    r(22) = sign(x, -1d0)
    r(23) = fraction(100 * x) + exponent(100 * x)
    r(24) = scale(x, n)
    r(25) = spacing(x)
    r(26) = sum(r(1:n)) + maxval(r(1:n)) + dot_product(r(1:n), r(2:n + 1))
    r(27) = norm2(r(1:n))
    r(28) = exp(real(x)) + sin(real(x)) + log(real(x))
    r(29) = real(x)**real(x) + real(x)**n
    r(30) = norm2(real(r(1:n))) + fraction(real(x)) + scale(real(x), n)
  end subroutine
end program
