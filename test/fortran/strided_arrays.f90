! An array with gaps between its elements is mapped, and nothing in the gaps comes back.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module steps
  implicit none
contains
  subroutine add(x, y)
    integer :: x(0:), y(:), i
    !$omp target teams distribute parallel do
    do i = 1, size(y)
      x(i - 1) = x(i - 1) + y(i)
    end do
  end subroutine

  subroutine fill(x)
    integer :: x(:, :), i, j
    !$omp target teams distribute parallel do collapse(2) map(from: x)
    do j = 1, size(x, 2)
      do i = 1, size(x, 1)
        x(i, j) = 10 * i + j
      end do
    end do
  end subroutine

  subroutine double_part(x, n)
    integer :: x(:), n
    !$omp target map(x(2:n))
    x(2:n) = 2 * x(2:n)
    !$omp end target
  end subroutine
end module

program strided
  use steps
  implicit none
  type particle
    complex(8) :: charge
    real(8) :: mass
  end type
  type view
    integer, pointer :: row(:)
  end type
  integer, target :: a(4, 5)
  integer :: expected(4, 5), i
  integer, pointer :: row(:)
  type(particle), target :: cloud(3)
  complex(8), pointer :: charges(:)
  type(view) :: v
  a = reshape([(i, i = 1, 20)], shape(a))
  expected = a

  call add(a(1, :), a(2, 5:1:-1))
  expected(1, :) = expected(1, :) + expected(2, 5:1:-1)
  call fill(a(3:4, ::2))
  expected(3:4, ::2) = reshape([11, 21, 12, 22, 13, 23], [2, 3])
  call double_part(a(2, :), 4)
  expected(2, 2:4) = 2 * expected(2, 2:4)
  if (any(a /= expected)) error stop 1

  !$omp target data map(a)
  call add(a(4, :), a(3, :))
  call double_part(a(1, :), 5)
  if (any(a /= expected)) error stop 2
  !$omp end target data
  expected(4, :) = expected(4, :) + expected(3, :)
  expected(1, 2:) = 2 * expected(1, 2:)
  if (any(a /= expected)) error stop 3

  row(-1:) => a(2, :)
  !$omp target data map(row)
  a(3, :) = 77
  !$omp target
  row = lbound(row, 1)
  !$omp end target
  !$omp end target data
  if (any(a(2, :) /= -1) .or. any(a(3, :) /= 77)) error stop 4

  !$omp target enter data map(to: row)
  a(2:3, :) = 5
  !$omp target map(always, tofrom: row)
  row = row + 1
  !$omp end target
  !$omp target exit data map(release: row)
  if (any(a(2, :) /= 6) .or. any(a(3, :) /= 5)) error stop 5

  v%row => a(4, :)
  !$omp target map(v%row)
  v%row = 9
  !$omp end target
  if (any(a(4, :) /= 9) .or. count(a == 9) /= 5) error stop 6

  cloud = particle((1, 2), 3)
  charges => cloud%charge
  !$omp target
  charges(2:3) = conjg(charges(2:3))
  !$omp end target
  if (any(cloud%charge /= [(1, 2), (1, -2), (1, -2)]) .or. any(cloud%mass /= 3)) error stop 7
end program
