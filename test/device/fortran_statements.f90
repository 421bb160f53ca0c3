! What flang compiles into calls to its own runtime: assignment, `print`, `stop`.
!
! REQUIRES: gpu
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O3 %s -o %t.O3
! RUN: not %t.O0 2>&1 | FileCheck %s
! RUN: not %t.O3 2>&1 | FileCheck %s

program statements
  implicit none
  integer :: a(8), b(2, 4), i
  real(8) :: x
  character(len=6) :: word

  a = [(i, i = 1, 8)]
  b = 0
  x = 0.25d0
  word = "ferry"
  !$omp target map(a, b, x, word)
  a(2:8) = a(1:7)
  b(1, :) = a(1:8:2)
  b(2, :) = 9
  ! CHECK: shifted 1 1 2 3 4 5 6 7
  print *, "shifted", a
  ! CHECK-NEXT: 1 9 2 9 4 9 6 9
  print *, b
  ! CHECK-NEXT: -7 .25 1.5E+20 T ferry
  print *, -a(8), x, real(x) * 6e20, word == "ferry", word
  !$omp end target

  !$omp target map(a)
  ! CHECK-NEXT: 7 5 3 1
  ! CHECK-NEXT: 8 F
  ! CHECK-NEXT: T 16 -6 4 T
  call use_descriptors(a)
  !$omp end target

  !$omp target map(a)
  ! CHECK-NEXT: team 0, thread 0: ERROR STOP 7
  if (a(8) == 7) error stop 7
  !$omp end target
  ! CHECK-NOT: carried on
  print *, "carried on"

contains

  subroutine use_descriptors(a)
    !$omp declare target
    integer, target :: a(:)
    integer, allocatable :: grown(:)
    integer, pointer :: p(:)

    grown = a(3:5)
    grown = a(8:1:-2)
    print *, grown
    deallocate (grown)
    allocate (p(0:2))
    p = 2
    print *, product(p), associated(p, a)
    deallocate (p)
    p => a(::2)
    call negate(p)
    print *, associated(p, a(::2)), sum(a, a > 0), minval(a), count(a < 0), all(p < 0)
  end subroutine

  subroutine negate(contiguous)
    !$omp declare target
    integer :: contiguous(4)

    contiguous = -contiguous
  end subroutine
end program
