! A loop's iterations go to the threads and teams that its clauses name.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O2
program schedules
  use omp_lib
  implicit none
  integer, parameter :: n = 96
  integer :: owners(0:n - 1), members, chunk, i
  chunk = 5 + command_argument_count()

  !$omp target parallel do num_threads(4) schedule(static, chunk) map(owners, members)
  do i = 0, n - 1
    owners(i) = omp_get_thread_num()
    if (i == 0) members = omp_get_num_threads()
  end do
  if (any(owners /= [(mod(i / 5, members), i = 0, n - 1)])) error stop 1

  !$omp target parallel do num_threads(4) schedule(static) map(owners)
  do i = 0, n - 1
    owners(i) = omp_get_thread_num()
  end do
  if (any(owners /= [(i / (n / members), i = 0, n - 1)])) error stop 2

  !$omp target teams distribute num_teams(3) dist_schedule(static, 7) map(owners, members)
  do i = 0, n - 1
    owners(i) = omp_get_team_num()
    if (i == 0) members = omp_get_num_teams()
  end do
  if (any(owners /= [(mod(i / 7, members), i = 0, n - 1)])) error stop 3

  !$omp target teams distribute parallel do num_teams(3) dist_schedule(static) map(owners, members)
  do i = 0, n - 1
    owners(i) = omp_get_team_num()
    if (i == 0) members = omp_get_num_teams()
  end do
  if (any(owners /= [(i / (n / members), i = 0, n - 1)])) error stop 4
end program
