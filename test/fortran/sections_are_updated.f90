! `target update` moves the elements of any section, and no others.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module state
  implicit none
  type grid
    integer, allocatable :: u(:, :, :)
    integer :: fixed(6, 5, 4)
    integer, pointer :: row(:)
  end type
  integer, allocatable, target :: a(:, :, :)
  integer :: expected(6, 5, 4)
contains
  subroutine reset(x)
    integer :: x(6, 5, 4), i
    x = reshape([(i, i = 1, size(x))], shape(x))
    !$omp target update to(x)
    expected = x
    x = -x
  end subroutine

  subroutine compare(x, code)
    integer :: x(6, 5, 4), code
    !$omp target update from(x)
    if (any(x /= expected)) error stop code
  end subroutine

  subroutine send(x)
    integer :: x(:, :)
    !$omp target update to(x)
  end subroutine

  subroutine send_column(x, n, m, j, k)
    integer :: n, m, j, k, x(n, m, *)
    !$omp target update to(x(:, j, k))
  end subroutine
end module

program sections
  use state
  implicit none
  type(grid) :: g
  integer :: step, last
  allocate(a(6, 5, 4), g%u(0:5, -2:2, 4))
  g%row => a(2, :, 3)
  !$omp target enter data map(alloc: a, g%u, g%fixed)
  step = 2 + command_argument_count()
  last = 5 + command_argument_count()

  call reset(a)
  !$omp target update to(a(1:1, :, :), a(:, last, :))
  expected(1, :, :) = a(1, :, :)
  expected(:, 5, :) = a(:, 5, :)
  call compare(a, 1)

  call reset(a)
  !$omp target update to(a(1:last:step, 2, 4:1:-3))
  expected(1:5:2, 2, 4:1:-3) = a(1:5:2, 2, 4:1:-3)
  call compare(a, 2)

  call reset(a)
  !$omp target update from(a(2:5, 1:5:2, 2:3)) if(step > 0)
  if (count(a > 0) /= 24 .or. any(a(2:5, ::2, 2:3) /= expected(2:5, ::2, 2:3))) error stop 3

  call reset(a)
  call send(a(6:1:-2, 3, :))
  expected(6:1:-2, 3, :) = a(6:1:-2, 3, :)
  call send_column(a, 6, 5, 2, 3)
  expected(:, 2, 3) = a(:, 2, 3)
  !$omp target update to(a(step:1, :, :))
  call compare(a, 4)

  call reset(a)
  !$omp target update to(g%row)
  expected(2, :, 3) = a(2, :, 3)
  call compare(a, 5)

  call reset(g%u)
  !$omp target update to(g%u(0, :, :), g%u(1:5:step, 2, 1))
  expected(1, :, :) = g%u(0, :, :)
  expected(2::2, 5, 1) = g%u(1::2, 2, 1)
  call compare(g%u, 6)

  call reset(g%fixed)
  !$omp target update to(g%fixed(2:3, 2:3, 2:3))
  expected(2:3, 2:3, 2:3) = g%fixed(2:3, 2:3, 2:3)
  call compare(g%fixed, 7)
end program
