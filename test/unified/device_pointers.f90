! Under unified memory flang passes each `is_device_ptr` twice, and the kernel takes it once.
!
! BUILD: %fc -w -O2 %s -o %t
! RUN: %t

program device_pointers
  use iso_c_binding
  implicit none
  !$omp requires unified_shared_memory
  integer, target :: ones(2), twos(2)
  type(c_ptr) :: first, second

  ones = 0
  twos = 0
  first = c_loc(ones)
  second = c_loc(twos)
  !$omp target is_device_ptr(first, second)
  block
    integer, pointer :: to_first(:), to_second(:)
    call c_f_pointer(first, to_first, [2])
    call c_f_pointer(second, to_second, [2])
    to_first = 1
    to_second = 2
  end block
  if (any(ones /= 1) .or. any(twos /= 2)) error stop
end program
