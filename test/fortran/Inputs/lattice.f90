module lattice
  implicit none
  type link
    integer :: step
  end type
  real, parameter :: weights(0:2) = [0.25, 0.5, 0.25]
  type(link), parameter :: links(3) = [link(-1), link(0), link(1)]
end module
