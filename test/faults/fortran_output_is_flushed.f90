! Fortran's units have buffers of their own, which also reach their files when a construct fails.
!
! BUILD: %fc %s -o %t
! RUN: not %t %t.log > %t.out 2> %t.err
! RUN: cat %t.out %t.log %t.err | FileCheck %s

! CHECK: before the failure
! CHECK-NEXT: a result
! CHECK-NEXT: omptarget error:

program flushed
  implicit none
  character(4096) :: path
  integer :: unit, values(64)

  call get_command_argument(1, path)
  open (newunit=unit, file=trim(path), status='replace')
  print *, 'before the failure'
  write (unit, *) 'a result'
  !$omp target enter data map(to: values(1:8))
  !$omp target enter data map(to: values(1:64))
end program
