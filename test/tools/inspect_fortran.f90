! Names are given as the source has them.
!
! REQUIRES: host
! BUILD: mkdir -p %t.modules && %fc -module-dir %t.modules %s -o %t
! RUN: %ferry inspect %t | FileCheck %s

module solver
  real :: table(10)
  !$omp declare target(table)
contains
  subroutine step
    ! CHECK-DAG: line [[@LINE+1]] of solver::step
    !$omp target
    table(1) = 1
    !$omp end target
  end subroutine
end module

program main
  use solver
  call step
  ! CHECK-DAG: line [[@LINE+1]] of the main program
  !$omp target
  table(2) = 2
  !$omp end target
end program
! CHECK: 40 solver::table
