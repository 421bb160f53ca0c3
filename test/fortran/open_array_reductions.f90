! An array whose size is not a constant is reduced, however the loop updates it.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2
! RUN: OMP_TARGET_OFFLOAD=disabled %t.O2

module totals
  implicit none
contains
  subroutine add_columns(total, cells, n)
    integer :: n, j
    real(8) :: total(n), cells(:, :)
    !$omp target teams distribute parallel do reduction(+: total)
    do j = 1, size(cells, 2)
      total = total + cells(:, j)
    end do
  end subroutine

  subroutine find_peaks(peaks)
    integer :: peaks(0:), i
    !$omp target teams distribute parallel do simd reduction(max: peaks)
    do i = 1, 100
      if (i > peaks(mod(i, 3))) peaks(mod(i, 3)) = i
    end do
  end subroutine
end module

program reductions
  use totals
  implicit none
  integer :: i, j, peaks(3)
  integer, allocatable :: bins(:, :)
  real(8), allocatable :: total(:), cells(:, :)
  logical, allocatable :: seen(:)
  allocate(bins(-1:2, 2), total(3), cells(3, 200), seen(4))
  bins = 1
  seen = .false.
  !$omp target teams distribute parallel do reduction(+: bins) reduction(.or.: seen)
  do i = 1, 4000
    bins(mod(i, 4) - 1, 1) = bins(mod(i, 4) - 1, 1) + 1
    bins(0, 2) = 2 + bins(0, 2) + i / 4000
    seen(mod(i, 2) + 1) = seen(mod(i, 2) + 1) .or. i == 7
  end do
  if (any(bins(:, 1) /= 1001) .or. any(bins(:, 2) /= [1, 8002, 1, 1])) error stop 1
  if (any(seen .neqv. [.false., .true., .false., .false.])) error stop 2

  total = 1
  cells = spread([1, 2, 3], 2, 200)
  call add_columns(total, cells, 3)
  if (any(total /= [201, 401, 601])) error stop 3

  peaks = [500, 0, 0]
  call find_peaks(peaks)
  if (any(peaks /= [500, 100, 98])) error stop 4

  total = 0
  !$omp target teams distribute reduction(+: total)
  do j = 1, 10
    !$omp parallel do reduction(+: total)
    do i = 1, 30
      total(mod(i, 3) + 1) = total(mod(i, 3) + 1) + j
    end do
  end do
  if (any(total /= 550)) error stop 5

  !$omp parallel do reduction(*: total)
  do i = 1, 3
    total = total * 2
  end do
  if (any(total /= 4400)) error stop 6
end program
