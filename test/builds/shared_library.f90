! A kernel uses the procedures and variables of a module in a shared library.
!
! BUILD: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
! BUILD: %fc -cpp -DLIBRARY -O2 -fPIC -shared %s -o libscaling.so
! BUILD: %fc -cpp -O2 %s -L. -lscaling -o %t
! RUN: export LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH
! RUN: %t

#ifdef LIBRARY
module scaling
  real :: factor = 2
  !$omp declare target(factor)
contains
  real function scaled(x)
    real, value :: x
    !$omp declare target
    scaled = sqrt(x) * factor
  end function
end module
#else
program borrower
  use scaling
  real :: values(100)
  values = 49
  factor = 6
  !$omp target update to(factor)
  factor = 0
  !$omp target teams distribute parallel do map(values)
  do i = 1, 100
    values(i) = scaled(values(i)) + factor
  end do
  if (any(values /= 48)) error stop
end program
#endif
