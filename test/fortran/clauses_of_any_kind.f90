! A clause's number can be an integer of any kind.
!
! BUILD: %fc -O2 %s -o %t
! BUILD: %fc -O0 -fdefault-integer-8 %s -o %t.wide
! RUN: %t
! RUN: %t.wide

program kinds
  use omp_lib
  implicit none
  integer(8) :: wide, seen(8)
  integer(2) :: narrow
  integer :: i

  wide = 2; narrow = 2
  !$omp target teams distribute parallel do map(from: seen) num_teams(wide) thread_limit(wide * 32) &
  !$omp num_threads(wide) device(wide - 2) schedule(static, wide)
  do i = 1, 8
    seen(i) = omp_get_num_teams()
  end do
  if (any(seen < 1 .or. seen > 2)) error stop 1

  !$omp target teams distribute parallel do map(from: seen) num_teams(narrow) num_threads(narrow)
  do i = 1, 8
    seen(i) = omp_get_num_threads()
  end do
  if (any(seen < 1 .or. seen > 2)) error stop 2

  !$omp target teams num_teams(1) map(from: seen)
  seen = omp_get_num_teams()
  !$omp end target teams
  if (any(seen /= 1)) error stop 3
end program
