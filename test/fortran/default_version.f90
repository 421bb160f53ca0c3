! With no flag, a file is OpenMP 5.2 and builds in silence.
!
! REQUIRES: host
! BUILD: %fc -cpp -Werror %s -o %t 2>%t.warnings
! BUILD: %fc -cpp -fopenmp-version=31 %s -o %t.older
! RUN: not grep . %t.warnings
! RUN: %t | grep 202111 && %t.older | grep 201107

program version
  implicit none
  integer :: month
  !$omp target map(from: month)
  month = _OPENMP
  !$omp end target
  print *, month
end program
