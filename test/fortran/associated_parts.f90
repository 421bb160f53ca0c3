! Names that `associate` gives to parts of one global variable stay apart in a region.
!
! BUILD: %fc -O0 %s -o %t.0
! BUILD: %fc -O2 %s -o %t
! RUN: %t.0
! RUN: %t

module state
  implicit none
  type fields
    integer :: u(4) = 1, v(4) = 2
  end type
  type(fields) :: now, past(2)
  integer :: line(8) = [1, 2, 3, 4, 5, 6, 7, 8]
end module

program associated_parts
  use state
  implicit none

  associate (u => now%u, v => now%v, low => line(1:4), high => line(5:8), last => past(2))
    !$omp target
    v(2) = u(1) + 10
    u(4) = v(3) + 20
    high(2) = low(1) + 10
    low(4) = high(3) + 20
    last%v(1) = 9
    !$omp end target
  end associate

  if (any(now%u /= [1, 1, 1, 22]) .or. any(now%v /= [2, 11, 2, 2])) error stop 1
  if (any(line /= [1, 2, 3, 27, 5, 11, 7, 8])) error stop 2
  if (past(2)%v(1) /= 9) error stop 3
end program
