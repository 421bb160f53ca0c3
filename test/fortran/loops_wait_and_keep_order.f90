! `end do` waits for all threads, and `ordered` regions run in order, in a subroutine too.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module journal
  implicit none
contains
  subroutine note(entries, count, value)
    !$omp declare target
    integer, intent(inout) :: entries(200), count
    integer, intent(in) :: value
    !$omp ordered
    count = count + 1
    entries(count) = value
    !$omp end ordered
  end subroutine
end module

program loops
  use journal
  implicit none
  integer :: i, k, x, count, first(128), second(128), entries(200)

  first = -1
  !$omp target parallel num_threads(128) private(x) map(first, second)
  !$omp do
  do i = 1, 128
    x = 1
    do k = 1, merge(5000, 0, i == 128)
      x = 1 + mod(x*75, 65537)
    end do
    first(i) = x
  end do
  !$omp do
  do i = 1, 128
    second(i) = first(128)
  end do
  !$omp end target parallel
  if (any(second /= first(128))) error stop 1

  count = 0
  !$omp target parallel do ordered num_threads(64) map(count, entries)
  do i = 1, 200
    call note(entries, count, i)
  end do
  if (count /= 200 .or. any(entries /= [(i, i = 1, 200)])) error stop 2
end program
