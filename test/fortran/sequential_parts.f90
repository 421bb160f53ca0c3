! A statement beside a region's only construct runs once, and a parallel region there has all threads.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O2
program sequential
  use omp_lib
  implicit none
  integer :: runs(0:2), cells(100), threads, token, seen(0:7), i
  runs = 0
  !$omp target map(runs, cells, threads)
  runs(0) = runs(0) + 1
  !$omp parallel do num_threads(2)
  do i = 1, 100
    cells(i) = i
    if (i == 1) threads = omp_get_num_threads()
  end do
  !$omp end target
  if (runs(0) /= 1 .or. sum(cells) /= 5050 .or. threads /= 2) error stop 1

  runs = 0
  !$omp target teams num_teams(3) map(runs, cells, threads)
  runs(omp_get_team_num()) = runs(omp_get_team_num()) + 1
  if (omp_get_team_num() == 0) threads = omp_get_num_teams()
  !$omp distribute parallel do
  do i = 1, 100
    cells(i) = 1
  end do
  !$omp end target teams
  if (any(runs(:threads - 1) /= 1) .or. sum(cells) /= 100) error stop 2

  token = 0
  seen = 7
  !$omp target parallel num_threads(8) map(seen)
  !$omp single
  token = 7
  !$omp end single
  seen(omp_get_thread_num()) = token
  !$omp end target parallel
  if (any(seen /= 7)) error stop 3
end program
