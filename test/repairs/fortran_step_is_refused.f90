! flang cannot update a section with a step, and after saying so would go on.
!
! REQUIRES: host
! RUN: rm -f %t.o && not %fc -fopenmp-version=52 -c %s -o %t.o 2>&1 | FileCheck %s
! RUN: not test -e %t.o
subroutine update(a)
  integer :: a(10)
  ! CHECK: error: {{.*}}refused.f90":[[@LINE+2]]:{{.*}} stride
  ! CHECK: Update one contiguous part at a time
  !$omp target update from(a(1:9:2))
end subroutine
