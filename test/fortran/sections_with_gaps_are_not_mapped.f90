! A `map` of a section that is not contiguous stops the build, or the program if only that can tell.
!
! BUILD: %fc -cpp -DSECTION='open(1:rows, 2:3)' %s -o %t
! RUN: %t
! RUN: not --crash %t fewer rows 2>&1 | FileCheck %s --check-prefix=RUNNING
! BUILD: not %fc -cpp -DSECTION='fixed(1:2, :)' -c %s -o %t.o 2> %t.fixed
! RUN: FileCheck %s --check-prefix=BUILDING < %t.fixed
! BUILD: not %fc -cpp -DSECTION='open(::rows, 1)' -c %s -o %t.o 2> %t.step
! RUN: FileCheck %s --check-prefix=STEP < %t.step
program gaps
  implicit none
  integer :: fixed(4, 4), rows
  integer, allocatable :: open(:, :), cube(:, :, :)
  allocate(open(4, 4), cube(2, 3, 4), source = 0)
  rows = 4 - command_argument_count()
  ! RUNNING: mapped.f90:[[@LINE+3]]): map(open(1:rows,2:3)) names a section that is not contiguous
  ! BUILDING: mapped.f90:[[@LINE+2]]: error: map(fixed(1:2,:)) names a section that is not contiguous
  ! STEP: mapped.f90:[[@LINE+1]]: error: map(open(::rows,1)) has a step
  !$omp target map(SECTION) map(cube(:, 2, 3))
  open(:, 2:3) = 1
  cube(:, 2, 3) = 1
  !$omp end target
  if (sum(open) /= 8 .or. any(cube(:, 2, 3) /= 1) .or. sum(cube) /= 2) error stop 1
end program
