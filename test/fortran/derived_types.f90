! A kernel initialises, assigns and frees derived types as the host does.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: env LIBOMPTARGET_HEAP_SIZE=262144 %t.O0
! RUN: env LIBOMPTARGET_HEAP_SIZE=262144 %t.O2

module shapes
  implicit none
  type leaf
    integer :: tag = 3
    real, allocatable :: v(:)
  end type
  type, extends(leaf) :: branch
    real :: weights(2) = [1, 2]
    real, pointer :: shared => null()
    type(leaf) :: pair(2)
    type(leaf), allocatable :: more(:)
    character(:), allocatable :: name
  end type
  type link
    integer :: depth = 0
    type(link), allocatable :: next
  end type
contains
  function grown(length) result(new)
    !$omp declare target
    integer :: length
    type(leaf) :: new
    allocate(new%v(length), source = 2.0)
  end function

  subroutine clear(old)
    !$omp declare target
    type(branch), intent(out) :: old
  end subroutine

  subroutine work(r)
    !$omp declare target
    integer :: r(14)
    type(branch) :: x, many(3)
    type(branch), allocatable :: a(:), b(:)
    type(link) :: chain, copy
    r(1:3) = [many(3)%pair(2)%tag, int(many(2)%weights(2)), merge(1, 0, associated(many(1)%shared))]
    x%leaf = grown(400)
    x%pair(2) = grown(2)
    x%more = [grown(1), grown(3)]
    x%name = 'stem'
    many = x
    many(1)%v(1) = 7
    many(1)%more(2)%v(3) = 8
    many(2:3) = many(1:2)
    many(1)%more(2)%v(3) = 9
    r(4:7) = int([x%v(1), many(2)%v(1), many(2)%more(2)%v(3), many(3)%more(2)%v(3)])
    allocate(a(2))
    r(8) = a(2)%tag
    a = many
    allocate(b, source = a)
    a(1)%pair(2)%v = 5
    call move_alloc(b, a)
    r(9:10) = [int(a(1)%pair(2)%v(1)), len(a(3)%name)]
    call clear(a(1))
    r(11) = merge(1, 0, allocated(a(1)%more))
    deallocate(a)
    allocate(chain%next)
    allocate(chain%next%next)
    chain%next%next%depth = 2
    copy = chain
    chain%next%next%depth = 5
    r(12:14) = [copy%next%next%depth, chain%next%next%depth, merge(1, 0, allocated(copy%next%next%next))]
  end subroutine
end module

program derived
  use shapes
  implicit none
  integer, parameter :: expected(14) = [3, 2, 0, 2, 7, 8, 2, 3, 2, 4, 0, 2, 5, 0]
  integer :: r(14), sizes(8), i
  type(leaf) :: own
  ! With a leak, the heap would not last.
  !$omp target map(from: r)
  do i = 1, 200
    call work(r)
  end do
  !$omp end target
  if (any(r /= expected)) error stop 1

  own = grown(5)
  own%tag = 0
  !$omp target teams distribute parallel do private(own) map(from: sizes)
  do i = 1, 8
    own%v = i
    sizes(i) = int(sum(own%v)) + own%tag
  end do
  if (any(sizes /= [(5 * i + 3, i = 1, 8)])) error stop 2
end program
