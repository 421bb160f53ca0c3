! Inside `use_device_addr`, an array with a descriptor has the device's address and keeps its bounds.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module addresses
  use iso_c_binding
  use omp_lib
  implicit none
contains
  integer(c_intptr_t) function on_device(host)
    integer(c_intptr_t), value :: host
    on_device = transfer(omp_get_mapped_ptr(transfer(host, c_null_ptr), omp_get_default_device()), host)
  end function

  subroutine scale(plane)
    real, target :: plane(:, :)
    integer(c_intptr_t) :: expected
    expected = on_device(loc(plane))
    !$omp target data use_device_addr(plane)
    if (loc(plane) /= expected .or. any(shape(plane) /= [4, 3])) error stop 1
    !$omp target has_device_addr(plane)
    plane(4, 3) = 2*plane(4, 3)
    !$omp end target
    !$omp end target data
  end subroutine
end module

program device_addresses
  use addresses
  implicit none
  type cell
    real :: value
  end type
  real, allocatable, target :: line(:), part(:)
  type(cell), pointer :: cells(:)
  real, target :: plane(4, 3)
  integer(c_intptr_t) :: host, expected(3)
  integer :: i

  allocate(line(0:7), part(8), cells(2))
  line = 1
  part = 1
  plane = 3
  host = loc(line)
  !$omp target data map(line, plane, cells, part(3:6))
  expected = [on_device(host), on_device(loc(cells)), on_device(loc(part(3)))]
  if (expected(1) == host) error stop 2
  !$omp target data use_device_addr(line, cells, part)
  if (any([loc(line), loc(cells), loc(part(3))] /= expected)) error stop 3
  if (lbound(line, 1) /= 0 .or. size(line) /= 8) error stop 4
  !$omp target teams distribute parallel do has_device_addr(line)
  do i = 0, 7
    line(i) = line(i) + i
  end do
  !$omp end target data
  if (loc(line) /= host) error stop 5
  call scale(plane)
  !$omp end target data
  if (any(line /= [(i + 1, i = 0, 7)]) .or. plane(4, 3) /= 6) error stop 6
end program
