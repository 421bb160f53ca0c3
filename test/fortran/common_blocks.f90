! The members of a common block are mapped like other variables, by their own names or by the block's.
!
! BUILD: %fc -O0 -g %s %S/Inputs/first_values.f90 -o %t.0
! BUILD: %fc -O2 %s %S/Inputs/first_values.f90 -o %t
! RUN: %t.0
! RUN: %t

module settings
  implicit none
  real :: gain
  integer :: steps(2)
  common /kept/ gain, steps
  !$omp declare target(/kept/)
end module

subroutine constant_subscripts
  implicit none
  integer :: a(4), b(4), c(4), n
  common /arrays/ a, b, n, c
  a = 1; b = 2; c = 3; n = 7
  !$omp target map(a, b)
  b(2) = a(1) + 10
  a(4) = b(3) + 20
  !$omp end target
  if (any(a /= [1, 1, 1, 22]) .or. any(b /= [2, 11, 2, 2])) error stop 1

  !$omp target map(from: c(2:3))
  c(2) = n
  c(3) = b(2) + a(4)
  !$omp end target
  if (any(c /= [3, 7, 33, 3])) error stop 2
end subroutine

subroutine by_the_blocks_name
  implicit none
  integer :: i, total, values, more
  common /named/ total, values(8)
  common /named/ more
  total = 5; values = 1; more = 2
  !$omp target map(/named/)
  total = total + values(8)
  values(2) = more
  more = 9
  !$omp end target
  if (total /= 6 .or. values(2) /= 2 .or. more /= 9) error stop 3

  !$omp target data map(/named/)
  !$omp target teams distribute parallel do map(to: /named/)
  do i = 1, 8
    values(i) = i * more
  end do
  !$omp target update from(/named/)
  if (values(8) /= 72) error stop 4
  call as_one_array
  !$omp end target data
  if (total /= 72 .or. more /= 9) error stop 5
end subroutine

subroutine as_one_array
  implicit none
  integer :: all(10)
  common /named/ all
  !$omp target
  all(1) = all(9)
  !$omp end target
end subroutine

subroutine declared_here
  implicit none
  integer :: count, table(3)
  common /own/ count, table
  !$omp declare target(/own/)
  count = 1; table = 10
  !$omp target update to(/own/)
  count = -1; table = -1
  !$omp target
  count = count + table(2)
  table(3) = count
  !$omp end target
  count = 5
  !$omp target firstprivate(count)
  count = count + 1
  table(1) = count + 4
  !$omp end target
  !$omp target update from(count, table)
  if (count /= 11 .or. any(table /= [10, 10, 11])) error stop 6
end subroutine

subroutine declared_by_a_module
  use settings
  implicit none
  gain = 2; steps = [3, 4]
  !$omp target update to(gain, steps)
  gain = -1
  !$omp target
  gain = gain * steps(2)
  !$omp end target
  !$omp target update from(gain)
  if (gain /= 8) error stop 7
end subroutine

subroutine set_by_another_file
  implicit none
  real :: base, parts(2), total
  common /first/ base, parts
  !$omp declare target(/first/)
  !$omp target map(from: total)
  total = base + parts(2)
  !$omp end target
  if (total /= 8) error stop 9
end subroutine

subroutine equivalenced
  implicit none
  integer, save :: whole(8), low(4), high(4)
  equivalence (whole(1), low(1)), (whole(5), high(1))
  whole = 1
  !$omp target map(low, high)
  high(2) = low(4) + 1
  low(3) = high(4) + 2
  !$omp end target
  if (any(whole /= [1, 1, 3, 1, 1, 2, 1, 1])) error stop 8
end subroutine

program common_blocks
  call constant_subscripts
  call by_the_blocks_name
  call declared_here
  call declared_by_a_module
  call set_by_another_file
  call equivalenced
end program
