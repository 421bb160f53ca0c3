! A region can index a named constant, whether it is its procedure's, its host's or a module's.
!
! BUILD: rm -rf %t.d && mkdir %t.d && %fc -O2 -J%t.d -c %S/Inputs/lattice.f90 -o %t.o
! BUILD: llvm-ar rc %t.d/liblattice.a %t.o
! BUILD: %fc -O0 -g -I%t.d %s %t.d/liblattice.a -o %t.0
! BUILD: %fc -O2 -I%t.d %s %t.d/liblattice.a -o %t
! RUN: %t.0
! RUN: %t

program named_constants
  use lattice
  implicit none
  character(*), parameter :: letters = 'abcd'
  integer, parameter :: signs(2, 2) = reshape([1, -1, -1, 1], [2, 2])
  real :: found(0:2)
  character :: letter
  integer :: i, k

  !$omp target teams distribute parallel do map(from: found)
  do i = 0, 2
    found(i) = weights(i) * links(i + 1)%step + sum(weights(0:i))
  end do
  if (any(found /= [0.0, 0.75, 1.25])) error stop 1

  k = 2
  !$omp target map(from: letter)
  letter = letters(k:k)
  !$omp end target
  if (letter /= 'b') error stop 2
  if (corner(2) /= -1) error stop 3

contains
  integer function corner(row)
    integer, intent(in) :: row
    !$omp target map(from: corner)
    corner = signs(row, 1)
    !$omp end target
  end function
end program
