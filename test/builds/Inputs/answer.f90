program answer
  use omp_lib
  implicit none
  logical :: is_host
  is_host = .true.
  !$omp target map(from: is_host)
  is_host = omp_is_initial_device()
  !$omp end target
  if (is_host) error stop
end program
