! Regions and procedures use the device's own copies of the `declare target` variables of a module in
! another file, and the mapped copy of one with `link`.
!
! BUILD: mkdir -p %t.modules && for o in O0 O2; do %fc -$o -J %t.modules %S/Inputs/tallies.f90 %s -o %t.$o || exit; done
! RUN: %t.O0 | FileCheck %s
! RUN: %t.O2 | FileCheck %s

subroutine tally()
  use tallies
  !$omp declare target
  calls = calls + table(2) + grown(1)
  linked(2) = 2 * linked(2)
end subroutine

program variables
  use tallies
  integer :: seen(3), i
  interface
    subroutine tally()
      !$omp declare target
    end subroutine
  end interface

  calls = 5
  table = 10
  linked = 7
  grown = [100]
  !$omp target update to(calls, table)
  !$omp target enter data map(to: grown)
  calls = -1
  table = -1
  !$omp target map(linked)
  seen(1) = calls
  call tally()
  seen(2:3) = [calls, table(3)]
  !$omp end target
  ! CHECK: 5 115 10 7 14 -1
  print *, seen, linked, calls

  !$omp target teams distribute parallel do
  do i = 1, 3
    seen(i) = calls + i
  end do
  ! CHECK-NEXT: 116 117 118
  print *, seen

  !$omp target firstprivate(calls, table)
  seen(1:2) = [calls, table(2)]
  !$omp end target
  ! CHECK-NEXT: -1 -1
  print *, seen(1:2)
end program
