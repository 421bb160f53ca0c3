program in_fortran
  use omp_lib
  implicit none
  interface
    integer function on_device_from_c() bind(c)
    end function
  end interface
  logical :: is_host = .true.

  !$omp target map(from: is_host)
  is_host = omp_is_initial_device()
  !$omp end target
  print '(a, i0, a, l1)', 'C ', on_device_from_c(), ', Fortran ', .not. is_host
end program
