! A `map` clause without a type can start with any name, also one that starts as a modifier does.
!
! BUILD: %fc -O2 %s -o %t
! RUN: %t

program names_like_modifiers
  implicit none
  type field
    real :: u(2) = 1
  end type
  type(field) :: self
  integer :: closest(4), from, seen

  closest = 1; from = 2; seen = 0
  !$omp target map(self%u) map( closest(2:3), from ) defaultmap(tofrom) map(always, tofrom: seen)
  self%u(2) = 5
  closest(3) = from
  from = 7
  seen = 1
  !$omp end target
  if (self%u(2) /= 5 .or. closest(3) /= 2 .or. from /= 7 .or. seen /= 1) error stop 1
end program
