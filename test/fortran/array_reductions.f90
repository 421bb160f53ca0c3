! Whole arrays reduce, beside a scalar, within a team and across teams.
!
! REQUIRES: gpu
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

program reductions
  implicit none
  integer :: i, bins(5), expected_bins(5)
  integer(2) :: short(3)
  real(8) :: total, largest(3, 2), expected_largest(3, 2)

  bins = 1
  total = 0
  largest = 0
  !$omp target teams distribute parallel do num_teams(40) reduction(+: total, bins) reduction(max: largest)
  do i = 1, 6000
    bins(mod(i*i, 5) + 1) = bins(mod(i*i, 5) + 1) + 1
    total = total + i
    largest(mod(i, 3) + 1, mod(i, 2) + 1) = max(largest(mod(i, 3) + 1, mod(i, 2) + 1), dble(i))
  end do
  expected_bins = [1201, 2401, 1, 1, 2401]
  expected_largest = reshape([6000, 5998, 5996, 5997, 5995, 5999], [3, 2])
  if (any(bins /= expected_bins) .or. total /= 3000*6001) error stop 1
  if (any(largest /= expected_largest)) error stop 2

  short = 0
  !$omp target parallel do num_threads(70) reduction(+: short)
  do i = 1, 301
    short(mod(i, 3) + 1) = short(mod(i, 3) + 1) + 1_2
  end do
  if (any(short /= [100, 101, 100])) error stop 3

  bins = 0
  !$omp target teams distribute num_teams(3) reduction(+: bins)
  do i = 1, 10
    bins(mod(i, 5) + 1) = bins(mod(i, 5) + 1) + i
  end do
  if (any(bins /= [15, 7, 9, 11, 13])) error stop 4
end program
