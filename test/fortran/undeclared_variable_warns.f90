! A device's procedure that uses a module's variable without `declare target` gets one warning.
!
! REQUIRES: host
! RUN: rm -rf %t.d && mkdir %t.d && %fc -J%t.d -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
! RUN: %fc -w -J%t.d -c %s -o %t.o 2>&1 | count 0

module steps
  implicit none
  real :: dt = 1, declared = 2, unused = 3
  real, parameter :: weights(2) = [4, 5]
  !$omp declare target(declared)
contains
  real function step(i)
    !$omp declare target
    integer, intent(in) :: i
    real, save :: own(2) = [6, 7]
    ! CHECK: undeclared_variable_warns.f90:[[@LINE+1]]: warning: a device's procedure uses `dt`, which is not `declare target`
    step = dt * declared * weights(i) * own(i)
  end function

  subroutine on_the_host
    unused = dt
  end subroutine
end module
