! The benchmark's regions as a Fortran program would have them. fortran.c times and checks them.

module regions
  use iso_c_binding, only: c_int, c_float, c_double
  implicit none
  integer, parameter :: tile = 16, bin_count = 256

contains

  subroutine scale(out, in, n) bind(c)
    integer(c_int), value :: n
    real(c_float) :: out(n), in(n)
    integer :: i
    !$omp target teams distribute parallel do num_threads(256)
    do i = 1, n
      out(i) = 2 * in(i)
    end do
  end subroutine

  subroutine add_plane(out, in, n, m) bind(c)
    integer(c_int), value :: n, m
    real(c_float) :: out(m, n), in(m, n + 1)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do i = 1, n
      do j = 1, m
        out(j, i) = in(j, i) + in(j + 1, i) + in(j, i + 1)
      end do
    end do
  end subroutine

  subroutine apply_stencil(out, in, n) bind(c)
    integer(c_int), value :: n
    real(c_float) :: out(n, n, n), in(n, n, n)
    integer :: i, j, k
    !$omp target teams distribute parallel do collapse(3)
    do i = 2, n - 1
      do j = 2, n - 1
        do k = 2, n - 1
          out(k, j, i) = in(k - 1, j, i) + in(k + 1, j, i) + in(k, j - 1, i) + in(k, j + 1, i) &
            + in(k, j, i - 1) + in(k, j, i + 1) - 6 * in(k, j, i)
        end do
      end do
    end do
  end subroutine

  subroutine centre(out, in, n, m) bind(c)
    integer(c_int), value :: n, m
    real(c_float) :: out(m, n), in(m, n), total
    integer :: i, j
    !$omp target teams distribute private(total)
    do i = 1, n
      total = 0
      !$omp parallel do reduction(+: total)
      do j = 1, m
        total = total + in(j, i)
      end do
      !$omp parallel do
      do j = 1, m
        out(j, i) = in(j, i) - total
      end do
    end do
  end subroutine

  subroutine multiply(out, in, n) bind(c)
    use omp_lib
    integer(c_int), value :: n
    real(c_float) :: out(0:n - 1, 0:n - 1), in(0:n - 1, 0:n - 1), total
    real(c_float) :: left(0:tile - 1, 0:tile - 1), right(0:tile - 1, 0:tile - 1)
    integer :: team, x, y, row, column, start, k
    !$omp target teams distribute thread_limit(tile * tile) private(left, right)
    do team = 0, (n / tile)**2 - 1
      !$omp parallel private(x, y, row, column, total)
      x = mod(omp_get_thread_num(), tile)
      y = omp_get_thread_num() / tile
      row = team / (n / tile) * tile + y
      column = mod(team, n / tile) * tile + x
      total = 0
      do start = 0, n - 1, tile
        left(x, y) = in(start + x, row)
        right(x, y) = in(column, start + y)
        !$omp barrier
        do k = 0, tile - 1
          total = total + left(k, y) * right(x, k)
        end do
        !$omp barrier
      end do
      out(column, row) = total
      !$omp end parallel
    end do
  end subroutine

  subroutine nest(out, in, n, m) bind(c)
    integer(c_int), value :: n, m
    real(c_float) :: out(0:n - 1), in(0:n + m * 1024), total
    integer :: i, term
    !$omp target teams distribute parallel do private(total)
    do i = 0, n - 1
      total = 0
      !$omp parallel do simd reduction(+: total)
      do term = 0, m - 1
        total = total + in(i + term * 1024) * in(term)
      end do
      out(i) = total
    end do
  end subroutine

  subroutine mirror(out, in, n, depth) bind(c)
    integer(c_int), value :: n, depth
    real(c_float) :: out(n, n), in(n, n)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2) if(n > 1)
    do i = 1, n
      do j = 1, depth
        out(j, i) = in(2 * depth + 1 - j, i)
      end do
    end do
  end subroutine

  subroutine count_keys(bins, keys, n) bind(c)
    integer(c_int), value :: n
    integer(c_int) :: bins(0:bin_count - 1), keys(n)
    integer :: i
    !$omp target teams distribute parallel do reduction(+: bins)
    do i = 1, n
      bins(keys(i)) = bins(keys(i)) + 1
    end do
  end subroutine

  subroutine triad(out, x, y, n) bind(c)
    integer(c_int), value :: n
    real(c_double) :: out(n), x(n), y(n)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, n
      out(i) = x(i) + 3 * y(i)
    end do
  end subroutine

  real(c_double) function dot(x, y, n) bind(c)
    integer(c_int), value :: n
    real(c_double) :: x(n), y(n)
    integer :: i
    dot = 0
    !$omp target teams distribute parallel do reduction(+: dot)
    do i = 1, n
      dot = dot + x(i) * y(i)
    end do
  end function

  subroutine step(cells, n) bind(c)
    integer(c_int), value :: n
    real(c_float) :: cells(n)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, n
      cells(i) = cells(i) + 1
    end do
  end subroutine

  subroutine run_chain(links, length) bind(c)
    integer(c_int) :: links
    integer(c_int), value :: length
    integer :: i
    do i = 1, length
      !$omp target map(tofrom: links) depend(inout: links) nowait
      links = links + 1
      !$omp end target
    end do
    !$omp taskwait
  end subroutine
end module

! One stencil, on each kind of array.
module kinds_of_array
  use iso_c_binding, only: c_int, c_double
  implicit none
  real(c_double), allocatable, target :: old(:, :, :), new(:, :, :)

contains

  subroutine on_explicit_shape(out, in, n)
    integer :: n, i, j, k
    real(c_double) :: out(n, n, n), in(n, n, n)
    include 'stencil.inc'
  end subroutine

  subroutine on_assumed_shape(out, in, n)
    integer :: n, i, j, k
    real(c_double) :: out(:, :, :), in(:, :, :)
    include 'stencil.inc'
  end subroutine

  subroutine on_allocatable(out, in, n)
    integer :: n, i, j, k
    real(c_double), allocatable :: out(:, :, :), in(:, :, :)
    include 'stencil.inc'
  end subroutine

  subroutine on_pointer(out, in, n)
    integer :: n, i, j, k
    real(c_double), pointer, intent(in) :: out(:, :, :), in(:, :, :)
    include 'stencil.inc'
  end subroutine

  subroutine make_cube(n) bind(c)
    integer(c_int), value :: n
    integer :: i
    allocate (old(n, n, n), new(n, n, n))
    new = 0
    do i = 1, n
      old(i, :, :) = i**2
    end do
    !$omp target enter data map(to: old, new)
  end subroutine

  subroutine sweep_cube(kind) bind(c)
    integer(c_int), value :: kind
    if (kind == 0) call on_explicit_shape(new, old, size(old, 1))
    if (kind == 1) call on_assumed_shape(new, old, size(old, 1))
    if (kind == 2) call on_allocatable(new, old, size(old, 1))
    if (kind == 3) call on_pointer(new, old, size(old, 1))
  end subroutine

  ! Gives the sum of its cells.
  real(c_double) function free_cube() bind(c)
    !$omp target exit data map(release: old) map(from: new)
    free_cube = sum(new)
    deallocate (old, new)
  end function
end module
