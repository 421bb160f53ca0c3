! `depend` orders `target update`, `target enter data` and `target exit data`.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

program ordered
  implicit none
  integer :: a(4, 100), round
  a = 0
  !$omp parallel num_threads(2)
  !$omp single
  !$omp task depend(out: a) shared(a)
  call sleep(1)
  a = 1
  !$omp end task
  !$omp target enter data map(to: a) nowait depend(inout: a)
  do round = 1, 3
    !$omp target nowait depend(inout: a)
    a = a * 2
    !$omp end target
    !$omp target update from(a(round, :)) nowait depend(inout: a)
  end do
  !$omp target update from(a(4, 1:100:2)) depend(in: a)
  if (any(a(:, 1) /= [2, 4, 8, 8]) .or. any(a(:, 2) /= [2, 4, 8, 1])) error stop 1
  !$omp target nowait depend(inout: a)
  a = 3
  !$omp end target
  !$omp target exit data map(from: a) nowait depend(inout: a)
  !$omp end single
  !$omp end parallel
  if (any(a /= 3)) error stop 2
end program
