! A scalar that no clause names is one variable for all threads, and not the host's.
!
! BUILD: %fc -cpp -O0 -g %s -o %t.0
! BUILD: %fc -cpp -O2 %s -o %t
! BUILD: %if gpu %{ %fc -cpp -O2 -DTHREADS=64 %s -o %t.many %}
! RUN: %t.0
! RUN: %t
! RUN: %if gpu %{ %t.many %}
! RUN: OMP_TARGET_OFFLOAD=disabled %t

#ifndef THREADS
#define THREADS 1
#endif

program shares
  use omp_lib
  implicit none
  integer, parameter :: cells = 600
  integer :: next, slots(cells, 4), i, slot, round
  integer(omp_lock_kind) :: lock
  next = 0
  slots = 0

  !$omp target parallel do
  do i = 1, cells
    !$omp critical
    next = next + 1
    slots(next, 1) = slots(next, 1) + 1
    !$omp end critical
  end do

  !$omp target teams distribute parallel do num_teams(3) private(slot)
  do i = 1, cells
    !$omp atomic capture
    next = next + 1
    slot = next
    !$omp end atomic
    slots(slot, 2) = slots(slot, 2) + 1
  end do

  !$omp target teams distribute num_teams(3) private(slot)
  do i = 1, cells
    call take(next, slot)
    slots(slot, 3) = slots(slot, 3) + 1
  end do

  !$omp target map(from: lock)
  call omp_init_lock(lock)
  !$omp end target
  !$omp target parallel do
  do i = 1, cells
    call omp_set_lock(lock)
    next = next + 1
    slots(next, 4) = slots(next, 4) + 1
    call omp_unset_lock(lock)
  end do
  if (any(slots /= 1) .or. next /= 0) error stop 1

  ! Each task starts from the value that the host had when it was made.
  slots = 0
  do round = 1, 3
    next = (round - 1) * cells / 3
    !$omp target teams distribute parallel do private(slot) nowait depend(inout: slots)
    do i = 1, cells / 3
      call take(next, slot)
      slots(slot, 1) = slots(slot, 1) + 1
    end do
  end do
  next = 0
  !$omp taskwait
  if (any(slots(:, 1) /= 1)) error stop 3

  ! `slot` races by the rules. On a GPU it has always been a copy for each thread, and stays so.
  slots = 0
  !$omp target parallel do num_threads(THREADS)
  do i = 1, cells
    !$omp critical
    next = next + 1
    slot = next
    !$omp end critical
    slots(slot, 1) = slots(slot, 1) + 1
  end do
  if (any(slots(:, 1) /= 1)) error stop 2

contains
  subroutine take(counter, ticket)
    !$omp declare target
    integer :: counter, ticket
    !$omp atomic capture
    counter = counter + 1
    ticket = counter
    !$omp end atomic
  end subroutine
end program
