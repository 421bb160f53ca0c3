! One thread of a team runs the body of `teams distribute`, and shares its variables with the rest.
!
! REQUIRES: gpu
! BUILD: %fc -O0 -g %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module helpers
  implicit none
contains
  subroutine add_one(count)
    !$omp declare target
    integer, intent(inout) :: count
    count = count + 1
  end subroutine

  ! The size of `column` is known only at run time, so it has a descriptor.
  subroutine add_up(cells, sums, height)
    integer, intent(in) :: cells(:, :), height
    integer, intent(out) :: sums(:)
    integer :: i, j, column(height)
    !$omp target teams distribute private(column)
    do j = 1, 7
      !$omp parallel do
      do i = 1, height
        column(i) = cells(i, j)
      end do
      sums(j) = column(1) + column(height)
    end do
  end subroutine
end module

program teams
  use helpers
  implicit none
  integer :: i, j, rows, total, visits(7), cells(100, 7), sums(7), row(100), sum_of_row
  integer(8) :: wide

  visits = 0
  !$omp target teams distribute num_teams(3) map(visits, cells)
  do j = 1, 7
    visits(j) = visits(j) + j
    !$omp parallel do
    do i = 1, 100
      cells(i, j) = visits(j) + i
    end do
  end do
  if (any(visits /= [(j, j = 1, 7)]) .or. any(cells(100, :) /= visits + 100)) error stop 1

  !$omp target teams distribute private(sum_of_row) map(to: cells) map(from: sums)
  do j = 1, 7
    sum_of_row = 0
    !$omp parallel do reduction(+: sum_of_row)
    do i = 1, 100
      sum_of_row = sum_of_row + cells(i, j)
    end do
    sums(j) = sum_of_row
  end do
  if (any(sums /= sum(cells, 1))) error stop 2

  ! The body itself writes nothing, but one region reads what another left.
  !$omp target teams distribute num_teams(2) private(row) map(cells)
  do j = 1, 7
    !$omp parallel do
    do i = 1, 100
      row(i) = cells(i, j)
    end do
    !$omp parallel do
    do i = 1, 100
      cells(i, j) = row(101 - i)
    end do
  end do
  if (any(cells(1, :) /= visits + 100)) error stop 3

  call add_up(cells, sums, 100)
  if (any(sums /= cells(1, :) + cells(100, :))) error stop 5

  do rows = 0, 7, 7
    visits = 0
    total = 0
    !$omp target teams distribute num_teams(4) reduction(+: total) map(visits)
    do wide = rows, 1, -1
      call add_one(visits(wide))
      total = total + visits(wide)
    end do
    if (total /= rows .or. sum(visits) /= rows) error stop 4
  end do
end program
