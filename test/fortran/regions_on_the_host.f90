! A region that the host runs itself gets copies of its private variables, as a device does.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O0
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O2

program on_the_host
  implicit none
  integer :: cells(200), i, j
  cells = 1
  call with_if(3, cells, .false.)
  call with_if(3, cells, .true.)

  !$omp parallel num_threads(2)
  !$omp single
  do i = 1, size(cells), 2
    !$omp target nowait map(cells(i:i + 1))
    do j = i, i + 1
      cells(j) = i
    end do
    !$omp end target
  end do
  !$omp end single
  !$omp end parallel
  if (any(cells /= [(i, i, i = 1, size(cells), 2)])) error stop 1
contains
  subroutine with_if(n, shaped, offloads)
    integer :: n, shaped(n, 2), scalar, seen
    logical :: offloads, is_allocated
    integer, allocatable :: none(:), table(:, :)
    character(4) :: word
    allocate(table(-1:1, 2), source=3)
    word = 'flow'
    scalar = 20
    !$omp target firstprivate(shaped, none, table, word) map(seen, is_allocated) if(offloads)
    scalar = scalar + 1
    shaped(n, 2) = shaped(n, 2) + scalar
    table(1, 2) = table(1, 2) + shaped(n, 2)
    word(1:1) = 's'
    seen = merge(table(1, 2), 0, word == 'slow')
    is_allocated = allocated(none)
    !$omp end target
    if (seen /= 25 .or. is_allocated) error stop 2
    if (scalar /= 20 .or. any(shaped /= 1) .or. any(table /= 3) .or. word /= 'flow') error stop 3
  end subroutine
end program
