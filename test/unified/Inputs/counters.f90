module counters
  implicit none
  !$omp requires unified_shared_memory
  integer :: calls = 0, table(3) = 1
  integer, allocatable :: grown(:)
  !$omp declare target(calls, table, grown)
end module
