! The build stops at the line of a kernel's code that a GPU cannot run.
!
! REQUIRES: sim
! RUN: for form in WIDE FINAL ASSIGNED POLYMORPHIC; do \
! RUN:   not %fc -cpp -D$form -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=$form; done
! RUN: %fc -cpp -c %s -o %t.o
module types
  implicit none
  type closing
    integer :: unit
  contains
    final :: close_it
  end type
  type counted
    integer :: copies
  contains
    procedure :: copy
    generic :: assignment(=) => copy
  end type
  type holder
    type(counted) :: part
  end type
contains
  subroutine close_it(it)
    type(closing) :: it
  end subroutine

  elemental subroutine copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine

  subroutine work(x, files, holders)
    real(8) :: x
    type(closing) :: files(2)
    type(holder) :: holders(2)
    class(counted), allocatable :: any_kind
    !$omp target
#if defined(WIDE)
    ! WIDE: refused.f90:[[@LINE+1]]: error: a GPU has no real numbers of kind 10
    x = real(x, selected_real_kind(18))**3
#elif defined(FINAL)
    ! FINAL: refused.f90:[[@LINE+1]]: error: a GPU cannot run the final procedures of type(closing)
    files(1) = files(2)
#elif defined(ASSIGNED)
    ! ASSIGNED: refused.f90:[[@LINE+1]]: error: {{.*}} defined assignments within type(holder)
    holders(1) = holders(2)
#elif defined(POLYMORPHIC)
    ! POLYMORPHIC: refused.f90:[[@LINE+1]]: error: a GPU cannot allocate, assign or free a polymorphic
    allocate(any_kind)
#endif
    !$omp end target
    files(1) = files(2)
    holders(1) = holders(2)
  end subroutine
end module
