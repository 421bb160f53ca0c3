! A procedure's or the main program's `declare target` variable is the device's, as a module's is.
!
! BUILD: %fc -O0 -g %s -o %t.0
! BUILD: %fc -O2 %s -o %t
! RUN: %t.0
! RUN: %t

program saved
  implicit none
  real :: weights(3) = 0
  !$omp declare target(weights)

  if (counted() /= 11) error stop 1
  if (counted() /= 22) error stop 2

  weights = [1, 2, 3]
  !$omp target update to(weights)
  !$omp target
  weights(1) = weights(2) + weights(3)
  !$omp end target
  !$omp target update from(weights)
  if (weights(1) /= 5) error stop 3

contains
  integer function counted()
    integer, save :: calls = 0
    !$omp declare target(calls)
    calls = calls + 10
    !$omp target update to(calls)
    !$omp target
    calls = calls + 1
    !$omp end target
    !$omp target update from(calls)
    counted = calls
  end function
end program
