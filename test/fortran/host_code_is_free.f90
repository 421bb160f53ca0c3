! A file's host code can use what a GPU lacks, and a kind means the same on both sides.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
program host
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: wide = selected_real_kind(18)
  real(wide) :: total
  complex(wide) :: z
  real(8) :: x(2)
  integer :: seen
  logical :: is_nan, has_overflowed
  x = [1d0, ieee_value(1d0, ieee_quiet_nan)]
  call ieee_set_flag(ieee_overflow, .false.)
  !$omp target map(x) map(from: seen, is_nan)
  x(1) = 2
  seen = wide
  is_nan = ieee_is_nan(x(2)) .and. ieee_is_finite(x(1))
  !$omp end target
  total = x(1) + 2.0_wide**(-60)
  z = cmplx(0, 2 * total, wide) / cmplx(x(1), 0, wide)
  call ieee_get_flag(ieee_overflow, has_overflowed)
  if (total == 2 .or. z%im /= total .or. seen /= wide) error stop 1
  if (.not. is_nan .or. has_overflowed) error stop 2
end program
