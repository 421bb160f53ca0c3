! Allocatable, automatic and module arrays need no clause, and the directive can be repeated.
!
! REQUIRES: gpu
! BUILD: mkdir -p %t.modules && %fc -O0 -J %t.modules %s -o %t.O0 && %fc -O2 -J %t.modules %s -o %t.O2
! RUN: export FERRY_PAGEABLE_MEMORY=off
! RUN: %t.O0 | FileCheck %s
! RUN: %t.O2 | FileCheck %s

module state
  implicit none
  !$omp requires unified_shared_memory
  type node
    integer, allocatable :: values(:)
  end type
  integer :: offset = 0
  !$omp declare target(offset)
end module

program unified
  use state
  implicit none
  !$omp requires unified_shared_memory
  type(node), allocatable :: nodes(:)
  integer :: i

  allocate (nodes(4))
  do i = 1, 4
    allocate (nodes(i)%values(merge(100000, 10, mod(i, 2) == 0)), source=i)
    offset = 10 * i
    call add_up(i)
  end do

contains

  ! CHECK: 11
  ! CHECK-NEXT: 11 22
  ! CHECK-NEXT: 11 22 33
  ! CHECK-NEXT: 41 42 43 44
  subroutine add_up(count)
    integer, intent(in) :: count
    integer :: sums(count), k

    !$omp target teams distribute parallel do
    do k = 1, count
      sums(k) = nodes(k)%values(size(nodes(k)%values)) + merge(offset, 10 * k, count == 4)
    end do
    print *, sums
  end subroutine
end program
