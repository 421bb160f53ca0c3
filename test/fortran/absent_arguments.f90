! An absent `optional` argument is absent in a region, also when the host runs that.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module bumps
  implicit none
contains
  subroutine bump(cells, offloads, weights, more, fixed, step)
    real :: cells(:)
    logical :: offloads
    real, optional :: weights(:), more(:, :), fixed(8), step
    integer :: i
    !$omp target teams distribute parallel do if(target: offloads)
    do i = 1, size(cells)
      cells(i) = cells(i) + 1
      if (present(weights)) cells(i) = cells(i) + weights(i)
      if (present(more)) cells(i) = cells(i) + more(i, 1)
      if (present(fixed)) cells(i) = cells(i) + fixed(i)
      if (present(step)) cells(i) = cells(i) + step
    end do
    !$omp target map(cells) map(to: weights) if(offloads) nowait
    if (present(weights)) cells(1) = cells(1) + weights(1)
    !$omp end target
    !$omp taskwait
  end subroutine
end module

program absent
  use bumps
  implicit none
  real :: cells(8), tens(8), hundreds(8, 1)
  integer :: turn

  tens = 10
  hundreds = 100
  do turn = 0, 1
    cells = 0
    call bump(cells, turn == 0, tens, hundreds, tens, 1000.0)
    call bump(cells, turn == 0)
    call bump(cells, turn == 0, more=hundreds)
    if (cells(1) /= 1233 .or. any(cells(2:) /= 1223)) error stop 1
  end do
end program
