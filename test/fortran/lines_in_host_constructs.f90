! A region builds with `-g` wherever it stands in a host construct.
!
! BUILD: %fc -O0 -g %s -o %t.0
! BUILD: %fc -O2 -g %s -o %t
! RUN: %t.0
! RUN: %t

program lines
  implicit none
  integer :: n
  n = 1
  !$omp parallel num_threads(2)
  !$omp single
  !$omp target map(n)
  n = n + 1
  !$omp end target
  !$omp task depend(out: n)
  n = n * 10
  !$omp end task
  !$omp target map(n) depend(inout: n)
  n = n + 3
  !$omp end target
  !$omp target map(n) if(n > 0)
  n = n * 2
  !$omp end target
  !$omp end single
  !$omp end parallel
  if (n /= 46) error stop 1
end program
