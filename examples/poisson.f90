! Solves Poisson's equation on a square by conjugate gradients.
!
! The right side is made from a known solution, so the result can be checked.

module solver
  implicit none
contains
  ! The edges are held at zero.
  subroutine apply_laplacian(out, in)
    real(8), intent(inout) :: out(:, :)
    real(8), intent(in) :: in(:, :)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 2, size(in, 2) - 1
      do i = 2, size(in, 1) - 1
        out(i, j) = 4 * in(i, j) - in(i - 1, j) - in(i + 1, j) - in(i, j - 1) - in(i, j + 1)
      end do
    end do
  end subroutine

  ! y = a * x + b * y
  subroutine combine(y, a, x, b)
    real(8), intent(inout) :: y(:, :)
    real(8), intent(in) :: a, x(:, :), b
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, size(y, 2)
      do i = 1, size(y, 1)
        y(i, j) = a * x(i, j) + b * y(i, j)
      end do
    end do
  end subroutine

  real(8) function dot(x, y)
    real(8), intent(in) :: x(:, :), y(:, :)
    integer :: i, j
    dot = 0
    !$omp target teams distribute parallel do collapse(2) reduction(+: dot)
    do j = 1, size(x, 2)
      do i = 1, size(x, 1)
        dot = dot + x(i, j) * y(i, j)
      end do
    end do
  end function

  subroutine solve(u, right_side, steps)
    real(8), intent(out) :: u(:, :)
    real(8), intent(in) :: right_side(:, :)
    integer, intent(out) :: steps
    real(8), allocatable :: residual(:, :), direction(:, :), image(:, :)
    real(8) :: first, previous, current, length

    u = 0
    residual = right_side
    direction = right_side
    image = u
    !$omp target data map(u) map(to: residual, direction, image)
    first = dot(residual, residual)
    current = first
    do steps = 1, size(u)
      call apply_laplacian(image, direction)
      length = current / dot(direction, image)
      call combine(u, length, direction, 1d0)
      call combine(residual, -length, image, 1d0)
      previous = current
      current = dot(residual, residual)
      if (current < 1d-24 * first) exit
      call combine(direction, 1d0, residual, current / previous)
    end do
    !$omp end target data
  end subroutine
end module

program poisson
  use solver
  implicit none
  integer, parameter :: side = 64
  real(8), dimension(side, side) :: exact, right_side, u
  real(8) :: x(side), error
  integer :: i, steps

  x = [(i - 1, i = 1, side)] / real(side - 1, 8)
  exact = spread(x * (1 - x) * exp(x), 2, side) * spread(x * (1 - x), 1, side)
  right_side = 0
  call apply_laplacian(right_side, exact)
  call solve(u, right_side, steps)

  error = maxval(abs(u - exact))
  print '(i0, a, es7.1)', steps, ' steps, largest error ', error
  if (.not. error < 1d-10) error stop 'WRONG'
end program
