! The solver of halo.c in Fortran: a plate that is cut into a band of columns for each MPI rank.
!
!   FERRY_DEVICE_PER_RANK=on mpirun -n 4 ./halo [--gpu-aware] [STEPS]
!
! A band stays on its rank's device. Before each step, neighbours swap their outermost columns: through
! the host, or with --gpu-aware straight from device memory, which takes an MPI that can do so.

program halo
  use iso_fortran_env, only: error_unit, int64, real64
  use mpi
  implicit none

  integer, parameter :: side = 512, inner = side - 2
  real(real64), parameter :: diffusion = 0.2_real64, pi = acos(-1.0_real64)

  ! A band has a column of halo on each side: its own columns are 1 to `columns`.
  real(real64), allocatable :: even(:, :), odd(:, :)
  integer :: first, columns, rank, ranks, support, steps, done, error
  logical :: is_gpu_aware, is_right

  call MPI_Init_thread(MPI_THREAD_FUNNELED, support, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call read_arguments()
  first = inner * rank / ranks
  columns = inner * (rank + 1) / ranks - first
  print '(3(a, i0))', 'rank ', rank, ' has columns ', first + 1, ' to ', first + columns

  allocate (even(0:side - 1, 0:columns + 1), odd(0:side - 1, 0:columns + 1))
  even = wave()
  odd = even
  !$omp target data map(even, odd)
  do done = 0, steps - 1
    if (mod(done, 2) == 0) then
      call step(even, odd, columns)
    else
      call step(odd, even, columns)
    end if
  end do
  !$omp end target data

  is_right = check(merge(even, odd, mod(steps, 2) == 0))
  call MPI_Finalize(error)
  if (.not. is_right) error stop

contains

  subroutine read_arguments()
    character(32) :: word
    integer :: place, status

    is_gpu_aware = .false.
    steps = 500
    status = 0
    do place = 1, command_argument_count()
      call get_command_argument(place, word)
      if (word == '--gpu-aware') then
        is_gpu_aware = .true.
      else if (status == 0) then
        read (word, '(i32)', iostat=status) steps
      end if
    end do
    if (status == 0 .and. steps > 0 .and. ranks <= inner) return
    if (rank == 0) write (error_unit, '(a, i0, a)') &
      'usage: halo [--gpu-aware] [STEPS], on at most ', inner, ' ranks'
    call MPI_Finalize(error)
    error stop
  end subroutine

  function wave() result(cells)
    real(real64) :: cells(0:side - 1, 0:columns + 1)
    integer :: row, column

    do concurrent(row=0:side - 1, column=0:columns + 1)
      cells(row, column) = sin(pi * row / (side - 1)) * sin(pi * (first + column) / (side - 1))
    end do
  end function

  subroutine swap(own, halo, neighbour)
    real(real64), intent(inout) :: own(side), halo(side)
    integer, intent(in) :: neighbour

    if (neighbour < 0 .or. neighbour >= ranks) return
    if (is_gpu_aware) then
      !$omp target data use_device_addr(own, halo)
      call MPI_Sendrecv(own, side, MPI_DOUBLE_PRECISION, neighbour, 0, halo, side, &
                        MPI_DOUBLE_PRECISION, neighbour, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
      !$omp end target data
    else
      !$omp target update from(own)
      call MPI_Sendrecv(own, side, MPI_DOUBLE_PRECISION, neighbour, 0, halo, side, &
                        MPI_DOUBLE_PRECISION, neighbour, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
      !$omp target update to(halo)
    end if
  end subroutine

  subroutine step(now, next, last)
    integer, intent(in) :: last
    real(real64), intent(inout) :: now(0:side - 1, 0:last + 1), next(0:side - 1, 0:last + 1)
    integer :: turn, row, column

    ! Even ranks start to the right and odd ones to the left, so that all pairs swap at once.
    do turn = rank, rank + 1
      if (mod(turn, 2) == 0) then
        call swap(now(:, last), now(:, last + 1), rank + 1)
      else
        call swap(now(:, 1), now(:, 0), rank - 1)
      end if
    end do
    !$omp target teams distribute parallel do collapse(2)
    do column = 1, last
      do row = 1, inner
        next(row, column) = now(row, column) + diffusion * (now(row - 1, column) + now(row + 1, column) &
                            + now(row, column - 1) + now(row, column + 1) - 4 * now(row, column))
      end do
    end do
  end subroutine

  ! Rank 0 prints the result. Every rank is told whether it is right.
  logical function check(cells)
    real(real64), intent(in) :: cells(0:, 0:)
    real(real64) :: exact(0:side - 1, 0:columns + 1), largest, bits, checksum, of_all

    exact = wave() * (1 - 4 * diffusion * (1 - cos(pi / (side - 1))))**steps
    associate (own => cells(:, 1:columns))
      largest = maxval(abs(own - exact(:, 1:columns)))
      if (any(own /= own)) largest = huge(largest)
      ! Half of each cell's bits, so that the sum is exact in any order.
      bits = real(sum(ibits(transfer(own, [0_int64]), 0, 32)), real64)
    end associate
    call MPI_Allreduce(bits, checksum, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allreduce(largest, of_all, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error)
    check = of_all < 1e-10_real64
    if (rank == 0) print '(i0, a, z16.16, a, es7.1, 2a)', steps, ' steps: checksum ', int(checksum, int64), &
      ', largest error ', of_all, ': ', trim(merge('correct', 'WRONG  ', check))
  end function
end program
