! The triad and the dot product in Fortran, measured as timing.h measures them.

program cases
  use omp_lib
  implicit none
  integer, parameter :: length = 32 * 1024 * 1024, samples = 200
  real(8), allocatable :: a(:), b(:), c(:)
  real(8) :: times(0:samples), total
  integer :: i, sample

  allocate (a(length), b(length), c(length))
  do i = 1, length
    b(i) = mod(i - 1, 7)
  end do
  c = b

  !$omp target data map(from: a) map(to: b, c)
  do sample = 0, samples
    times(sample) = omp_get_wtime()
    call triad(a, b, c, length)
    times(sample) = omp_get_wtime() - times(sample)
  end do
  call report('triad', times(1:))

  do sample = 0, samples
    times(sample) = omp_get_wtime()
    total = dot(b, c, length)
    times(sample) = omp_get_wtime() - times(sample)
  end do
  call report('dot', times(1:))
  !$omp end target data
  if (any(a /= 4 * b) .or. total /= sum(b * c)) error stop 'wrong result'

contains

  subroutine triad(out, x, y, count)
    integer, value :: count
    real(8), intent(out) :: out(count)
    real(8), intent(in) :: x(count), y(count)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, count
      out(i) = x(i) + 3 * y(i)
    end do
  end subroutine

  function dot(x, y, count) result(sum)
    integer, value :: count
    real(8), intent(in) :: x(count), y(count)
    real(8) :: sum
    integer :: i
    sum = 0
    !$omp target teams distribute parallel do reduction(+: sum)
    do i = 1, count
      sum = sum + x(i) * y(i)
    end do
  end function

  subroutine report(name, seconds)
    character(*), intent(in) :: name
    real(8), intent(in) :: seconds(:)
    logical :: is_upper_half(size(seconds))
    integer :: i
    is_upper_half = [(count(seconds <= seconds(i)) > size(seconds) / 2, i = 1, size(seconds))]
    print '(a, 1x, f0.3)', name, 1d6 * minval(seconds, mask=is_upper_half)
  end subroutine
end program
