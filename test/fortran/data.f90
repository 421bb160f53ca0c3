! Allocatables, derived types, assumed-shape arrays and module variables.
!
! BUILD: mkdir -p %t.modules && %fc -O1 -fopenmp-version=52 -J %t.modules %s -o %t
! RUN: %t | FileCheck %s

module physics
  implicit none
  real(8) :: gravity = 10
  !$omp declare target (gravity)

  type :: particles
    integer :: count
    real(8), allocatable :: mass(:)
  end type
contains
  subroutine weigh(mass, total)
    real(8), intent(inout) :: mass(:)
    real(8), intent(out) :: total
    integer :: i
    total = 0
    !$omp target teams distribute parallel do reduction(+: total) map(tofrom: mass)
    do i = 1, size(mass)
      mass(i) = mass(i) * gravity
      total = total + mass(i)
    end do
  end subroutine
end module

program data
  use omp_lib
  use physics
  implicit none
  integer, allocatable :: grid(:, :)
  type(particles) :: cloud
  real(8) :: total
  logical :: on_host
  integer :: i, j, length, limits(2)

  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  print '(a, l2)', 'on the host', on_host
  ! CHECK: on the host F

  length = 1
  !$omp target teams distribute parallel do thread_limit(length) num_threads(2) map(from: limits)
  do i = 1, 2
    limits(i) = omp_get_num_threads() * 10 + omp_get_thread_limit()
  end do
  print '(a, 2i3)', 'limits', limits
  ! CHECK-NEXT: limits 11 11

  ! The same descriptor leads to data of another size each time.
  do length = 3, 5, 2
    allocate (grid(length, -1:length))
    grid = 1
    !$omp target enter data map(to: grid)
    !$omp target teams distribute parallel do collapse(2)
    do j = -1, length
      do i = 1, length
        grid(i, j) = grid(i, j) + i * j
      end do
    end do
    print '(a, i4)', 'before', sum(grid)
    !$omp target exit data map(from: grid)
    print '(a, i4)', 'after', sum(grid)
    deallocate (grid)
  end do
  ! CHECK-NEXT: before 15
  ! CHECK-NEXT: after 45
  ! CHECK-NEXT: before 35
  ! CHECK-NEXT: after 245

  cloud%count = 100
  allocate (cloud%mass(100))
  !$omp target parallel do map(to: cloud%count) map(from: cloud%mass)
  do i = 1, cloud%count
    cloud%mass(i) = i
  end do

  gravity = 2
  !$omp target update to(gravity)
  call weigh(cloud%mass(51:), total)
  print '(3f8.0)', total, cloud%mass(50:51)
  ! CHECK-NEXT: 7550. 50. 102.
end program
