! flang has no option for a bitcode image, and `ferry fc` gets one from it all the same.
!
! REQUIRES: sim
! BUILD: %fc -O2 -c %s -o %t.o
! BUILD: %fc -O2 %t.o -o %t
! RUN: env OMP_TARGET_OFFLOAD=mandatory %t | FileCheck %s

program squares
  implicit none
  integer :: i, total, values(1000)

  total = 0
  !$omp target teams distribute parallel do reduction(+: total) map(from: values)
  do i = 1, 1000
    values(i) = i * i
    total = total + i
  end do
  ! CHECK: 500500 1000000
  print '(i0, 1x, i0)', total, values(1000)
end program
