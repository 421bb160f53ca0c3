! `private` and `firstprivate` on `target` give copies, which start from the host's values.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O0
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O2

program privates
  use omp_lib
  implicit none
  type pair
    integer :: low = 4, high = 5
  end type
  integer :: r(8), table(3), scratch(2), scale, i, kept, total
  integer, allocatable :: open(:)
  complex(8) :: z
  character(4) :: word
  type(pair) :: p
  table = [1, 2, 3]
  open = [10, 20]
  scale = 2
  z = (1, 7)
  word = 'flow'
  p = pair(6, 8)
  scratch = -1

  !$omp target enter data map(to: table, open, p, scale)
  table = table * 2
  open = open * 2
  p%low = 9
  scale = 3
  !$omp target firstprivate(table, open, scale, z, word, p) private(scratch) map(from: r)
  scratch = [scale, int(z%im)]
  r = [table, open(2), scratch, p%low, ichar(word(2:2))]
  table = 0
  open(1) = 0
  scale = 0
  p%high = 0
  !$omp end target
  if (any(r /= [2, 4, 6, 40, 3, 7, 9, ichar('l')])) error stop 1
  if (table(1) /= 2 .or. open(1) /= 20 .or. scale /= 3 .or. p%high /= 8) error stop 2
  if (any(scratch /= -1)) error stop 9
  !$omp target exit data map(from: table, open, p, scale)
  if (omp_get_num_devices() == 0) then
    table = [1, 2, 3]
    open = [10, 20]
    scale = 2
  end if
  if (table(1) /= 1 .or. open(1) /= 10 .or. scale /= 2 .or. p%high /= 8) error stop 3

  !$omp target teams distribute parallel do firstprivate(table, scale) private(scratch, p) map(from: r)
  do i = 1, 8
    scratch = i
    r(i) = sum(scratch) * scale + table(3) + p%high
  end do
  if (any(r /= [(4 * i + 8, i = 1, 8)]) .or. any(scratch /= -1)) error stop 4

  !$omp target firstprivate(table, scale) map(from: r) nowait
  r = table(2) * scale
  !$omp end target
  table = 0
  scale = 0
  !$omp taskwait
  if (any(r /= 4)) error stop 5

  !$omp parallel private(scale, table) num_threads(2)
  scale = 4
  table = 1
  !$omp target map(scale, table)
  table = table + scale
  !$omp end target
  if (any(table /= 5)) error stop 7
  !$omp end parallel
  if (any(table /= 0)) error stop 8

  call inner
  if (kept /= 5 .or. total /= 36) error stop 6
contains
  subroutine inner
    integer :: j
    !$omp target map(from: kept)
    kept = 5
    !$omp end target
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do j = 1, 8
      total = total + j
    end do
  end subroutine
end program
