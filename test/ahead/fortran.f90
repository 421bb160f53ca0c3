! Fortran's regions are waited for late too, and its `nowait` regions are ordered by the device.
!
! REQUIRES: gpu
! BUILD: %fc -O2 -fopenmp-version=52 %s -o %t
! RUN: %S/Inputs/calls.sh %t | FileCheck %s
! CHECK: plain: launch launch launch wait.
! CHECK: chain: launch launch launch wait.

program ahead
  use iso_fortran_env, only: error_unit
  implicit none
  integer :: cells(64), round
  cells = 0
  !$omp target data map(tofrom: cells)
  call step(cells)
  call later_step(cells)
  !$omp taskwait
  write (error_unit, '(a)') 'case plain'
  do round = 1, 3
    call step(cells)
  end do
  write (error_unit, '(a)') 'end', 'case chain'
  do round = 1, 3
    call later_step(cells)
  end do
  !$omp taskwait
  write (error_unit, '(a)') 'end'
  !$omp end target data
  if (any(cells /= 8)) error stop
contains
  subroutine step(cells)
    integer :: cells(64), i
    !$omp target teams distribute parallel do
    do i = 1, 64
      cells(i) = cells(i) + 1
    end do
  end subroutine

  subroutine later_step(cells)
    integer :: cells(64), i
    !$omp target teams distribute parallel do nowait depend(inout: cells)
    do i = 1, 64
      cells(i) = cells(i) + 1
    end do
  end subroutine
end program
