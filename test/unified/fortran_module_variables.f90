! Regions and procedures use the host's own `declare target` variables, also those of another file.
!
! BUILD: mkdir -p %t.modules && for o in O0 O2; do %fc -$o -J %t.modules %S/Inputs/counters.f90 %s -o %t.$o || exit; done
! RUN: for reach in on off; do for o in O0 O2; do FERRY_PAGEABLE_MEMORY=$reach %t.$o | FileCheck %s || exit; done; done
! CHECK: 5 112 7 100 6 6

integer function counted()
  use counters
  !$omp declare target
  counted = calls + table(2) + grown(1)
  calls = calls + 1
end function

program variables
  use counters
  integer :: seen(5)
  interface
    integer function counted()
      !$omp declare target
    end function
  end interface

  calls = 5
  table = 7
  grown = [100]
  !$omp target
  seen(1) = calls
  seen(2) = counted()
  seen(3:5) = [table(3), grown(1), calls]
  !$omp end target
  print *, seen, calls
end program
