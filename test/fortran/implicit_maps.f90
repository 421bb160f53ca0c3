! What no clause names reaches a region: characters, arrays that only its clauses read, and arrays
! that are already the device's.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
module steps
  implicit none
contains
  pure integer function length(cells)
    !$omp declare target
    integer, allocatable, intent(in) :: cells(:)
    length = size(cells)
  end function

  subroutine double(fixed, open, n)
    integer :: n, fixed(n), open(:), i
    !$omp target data use_device_addr(fixed, open)
    !$omp target teams distribute parallel do
    do i = 1, n
      fixed(i) = 2 * fixed(i)
      open(i) = 2 * open(i)
    end do
    !$omp end target data
  end subroutine
end module

program implicit
  use steps
  implicit none
  character(4) :: word
  character :: letter
  integer :: sizes(2), scratch(2), first(6), second(6), i
  integer, allocatable :: cells(:)
  word = 'flow'
  letter = 'a'
  !$omp target
  if (word == 'flow') letter = 'b'
  !$omp end target
  if (letter /= 'b') error stop 1

  sizes = [2, 4]
  scratch = 3
  cells = [(0, i = 1, 6)]
  !$omp target teams distribute parallel do num_threads(sizes(1)) private(scratch)
  do i = scratch(1), length(cells)
    scratch = i
    cells(i) = scratch(2)
  end do
  if (any(cells /= [0, 0, 3, 4, 5, 6])) error stop 2

  first = 1
  second = 3
  !$omp target data map(first, second)
  call double(first, second, 6)
  !$omp end target data
  if (any(first /= 2) .or. any(second /= 6)) error stop 3
end program
