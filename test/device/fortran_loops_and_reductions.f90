! The loops that flang hands to the runtime, and its reductions.
!
! BUILD: %fc -g -O0 %s -o %t.O0
! BUILD: %fc -g -O3 %s -o %t.O3
! RUN: %t.O0
! RUN: %t.O3

program loops
  use omp_lib
  implicit none
  integer, parameter :: n = 500
  integer :: runs(n), table(20, 25), i, j, total, largest
  integer(8) :: long
  real(8) :: sum_of_halves

  runs = 0
  !$omp target teams distribute parallel do
  do i = 1, n
    runs(i) = runs(i) + 1
  end do
  !$omp target teams distribute num_teams(3)
  do long = n, 1, -1
    runs(long) = runs(long) + 1
  end do
  !$omp target parallel do num_threads(37)
  do i = 1, n
    runs(i) = runs(i) + 1
  end do
  !$omp target teams distribute parallel do num_teams(3) dist_schedule(static, 70)
  do i = 1, n
    runs(i) = runs(i) + 1
  end do
  !$omp target teams distribute parallel do
  do i = 1, runs(1) - 10
    runs(i) = -1
  end do
  if (any(runs /= 4)) error stop "an iteration did not run once"

  !$omp target teams distribute num_teams(3) dist_schedule(static)
  do i = 1, n
    runs(i) = omp_get_team_num()
  end do
  if (any(runs(2:) < runs(:n - 1))) error stop "a team had more than one chunk"

  table = 0
  !$omp target teams distribute parallel do collapse(2)
  do j = 1, 25
    do i = 1, 20
      table(i, j) = table(i, j) + i * j
    end do
  end do
  !$omp target teams distribute num_teams(4)
  do j = 1, 25
    !$omp parallel do
    do i = 1, 20
      table(i, j) = table(i, j) + i * j
    end do
  end do
  if (sum(table) /= 2 * 210 * 325) error stop "a nest of loops is wrong"

  total = 1
  largest = 0
  sum_of_halves = 0
  !$omp target teams distribute parallel do num_teams(5) &
  !$omp   reduction(+: total, sum_of_halves) reduction(max: largest)
  do i = 1, n
    total = total + i
    sum_of_halves = sum_of_halves + 0.5d0
    largest = max(largest, mod(i * 7, 101))
  end do
  if (total /= 125251 .or. sum_of_halves /= 250 .or. largest /= 100) &
    error stop "a combined reduction is wrong"

  total = 0
  !$omp target teams distribute num_teams(5) reduction(+: total)
  do i = 1, n
    total = total + i
  end do
  if (total /= 125250) error stop "a reduction across teams is wrong"

  total = 0
  !$omp target parallel do num_threads(37) reduction(+: total) map(total)
  do i = 1, n
    total = total + i
  end do
  if (total /= 125250) error stop "a reduction in a team is wrong"
end program
