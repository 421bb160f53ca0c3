! With no flag, a file is OpenMP 5.2 and builds in silence, and `target` takes `private` and `firstprivate`.
!
! BUILD: %fc -cpp -O2 %s -o %t 2>%t.warnings
! RUN: not grep . %t.warnings
! RUN: %t

program privates
  implicit none
  type pair
    integer :: count
    real(8) :: values(3)
  end type
  integer :: i, scratch, weights(4), results(8)
  type(pair) :: both
  real, allocatable :: grown(:)

  if (_OPENMP /= 202111) error stop 1
  weights = [1, 2, 3, 4]
  scratch = 5
  both = pair(7, 1d0)
  grown = [4, 5, 6]

  !$omp target firstprivate(weights, both, grown) private(scratch) map(from: results)
  scratch = weights(2)
  results = scratch + both%count + int(grown(3))
  weights = 0
  both%count = 0
  grown(3) = 0
  !$omp end target
  if (any(results /= 15)) error stop 2
  if (weights(2) /= 2 .or. both%count /= 7 .or. scratch /= 5 .or. grown(3) /= 6) error stop 3

  !$omp target teams distribute parallel do firstprivate(weights, scratch) map(from: results)
  do i = 1, 8
    results(i) = weights(3)*scratch + i
  end do
  if (any(results /= [(15 + i, i = 1, 8)])) error stop 4
end program
