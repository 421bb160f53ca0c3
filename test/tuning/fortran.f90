! Fortran's loops get batches and shared bins, and a launch copies no descriptor or private array.
!
! REQUIRES: sim
! BUILD: %fc -O2 -Rpass=ferry -Xoffload-linker --plugin-opt=-pass-remarks=ferry %s -o %t &> %t.remarks
! RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
! RUN: %ferry inspect %t | FileCheck %s --check-prefix=MODE
! RUN: LIBOMPTARGET_INFO=48 %t 2>&1 | FileCheck %s
! RUN: %fc --no-tuning -O2 -Xoffload-linker --plugin-opt=-pass-remarks=ferry %s -o %t.untuned 2>&1 | count 0
! RUN: %t.untuned
!
! CHECK: Launching kernel {{.*}}smooth
! CHECK-NEXT: Launching kernel {{.*}}centre
! CHECK-NEXT: Launching kernel {{.*}}count_keys
module steps
  implicit none
contains
  subroutine smooth(out, in)
    real, allocatable :: out(:, :)
    real :: in(:, :), pair(2)
    integer :: i, j
    ! REMARK-DAG: fortran.f90:[[@LINE+1]]:{{.*}} each thread runs 4 iterations at once
    !$omp target teams distribute parallel do collapse(2) private(pair)
    do j = 2, size(in, 2) - 1
      do i = 1, size(in, 1)
        pair = [in(i, j - 1), in(i, j + 1)]
        out(i, j) = sum(pair)
      end do
    end do
  end subroutine

  subroutine centre(cells)
    real :: cells(:, :), total
    integer :: i, j
    ! MODE-DAG: Generic-SPMD {{.*}} steps::centre
    !$omp target teams distribute private(total)
    do j = 1, size(cells, 2)
      total = 0
      !$omp parallel do reduction(+: total)
      do i = 1, size(cells, 1)
        total = total + cells(i, j)
      end do
      !$omp parallel do
      do i = 1, size(cells, 1)
        cells(i, j) = cells(i, j) - total
      end do
    end do
  end subroutine

  subroutine count_keys(bins, n)
    integer :: bins(-1:254), n, i
    ! REMARK-DAG: fortran.f90:[[@LINE+1]]:{{.*}} each thread runs 4 iterations at once
    !$omp target teams distribute parallel do reduction(+: bins)
    do i = 1, n
      bins(mod(i, 256) - 1) = bins(mod(i, 256) - 1) + 2
    end do
  end subroutine
end module

program tuned
  use steps
  implicit none
  real, allocatable :: old(:, :), new(:, :)
  integer :: bins(256), j
  old = spread([(j, j = 1, 40)], 1, 70)
  new = 0 * old
  bins = 1
  !$omp target data map(old, new, bins)
  call smooth(new, old)
  call centre(old)
  call count_keys(bins, 2560)
  !$omp end target data
  if (any(new(:, 2:39) /= spread([(2 * j, j = 2, 39)], 1, 70))) error stop 1
  if (any(old /= spread([(-69 * j, j = 1, 40)], 1, 70)) .or. any(bins /= 21)) error stop 2
end program
