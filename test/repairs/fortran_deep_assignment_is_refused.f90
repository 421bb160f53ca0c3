! The device runtime assigns bytes, which would leave two variables with one allocatable component.
!
! REQUIRES: sim
! BUILD: %fc -cpp -DASSIGNED=plain %s -o %t
! RUN: %t
! RUN: for o in -O0 -O2; do not %fc $o -cpp -DASSIGNED=column -c %s -o %t.o 2>&1 | FileCheck %s; done
program assign
  implicit none
  type plain
    integer :: tag = 0
    real, pointer :: v(:) => null()
  end type
  type column
    integer :: tag = 0
    real, allocatable :: v(:)
  end type
  type(ASSIGNED) :: x(2), y(2)
  x%tag = 7
  !$omp target map(x, y)
  ! CHECK: cannot assign type(column) as a whole, as line [[@LINE+1]] does
  y = x
  !$omp end target
  if (any(y%tag /= 7)) error stop 1
end program
