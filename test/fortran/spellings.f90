! Valid programs that flang alone rejects: `-` as a reduction, `order` on `loop`, OpenMP's allocators,
! and a call of an internal procedure.
!
! BUILD: %fc -cpp -DADDED=step -O0 %s -o %t.O0
! BUILD: %fc -cpp -DADDED=step -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
! BUILD: not %fc -cpp -DADDED=start -c %s -o %t.o 2> %t.refused
! RUN: FileCheck %s < %t.refused
program spellings
  call run(3)
end program

subroutine run(start)
  use omp_lib
  implicit none
  integer :: start, total, i, x, cells(8)
  total = 100
  !$omp target teams distribute parallel do reduction(-: total)
  do i = 1, 8
    total = total - i
  end do
  if (total /= 64) error stop 1

  !$omp target teams loop order(concurrent)
  do i = 1, 8
    cells(i) = raised(i, 2)
  end do
  if (any(cells /= [(i + 2, i = 1, 8)]) .or. first() /= 3) error stop 2

  x = 5
  !$omp target USES_ALLOCATORS(omp_pteam_mem_alloc, &
  !$omp& omp_thread_mem_alloc) allocate(omp_pteam_mem_alloc: x) firstprivate(x) map(from: total)
  x = x + 1
  total = x
  !$omp end target
  if (total /= 6 .or. x /= 5) error stop 3
contains
  pure integer function raised(number, step)
    integer, intent(in) :: number, step
    ! CHECK: spellings.f90:[[@LINE+1]]: error: {{.*}} uses its host's variable `start`
    raised = number + ADDED
  end function

  integer function first()
    first = start
  end function
end subroutine
