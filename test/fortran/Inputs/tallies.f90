module tallies
  implicit none
  integer :: calls = 0, table(3) = 1, linked(2) = 1
  integer, allocatable :: grown(:)
  !$omp declare target(calls, table, grown)
  !$omp declare target link(linked)
end module
