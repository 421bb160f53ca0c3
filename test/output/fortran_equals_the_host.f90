! `write` and `print` in a kernel give what they give on the host, on any unit.
!
! BUILD: %fc -O0 %s -o %t.O0 && %fc -O2 %s -o %t.O2
! RUN: same() { for side in 0 1; do $1 $side %t.file$side >%t.out$side 2>%t.err$side || return; done; \
! RUN:   diff %t.out0 %t.out1 && diff %t.err0 %t.err1 && diff %t.file0 %t.file1 && cmp %t.file{0,1}.raw; }
! RUN: same %t.O0 && same %t.O2
! RUN: grep -x 'cell   3   1.500' %t.out1

program output
  use iso_fortran_env, only: error_unit
  implicit none
  character(300) :: side, name
  character(60) :: message
  character(12) :: word
  integer :: file, raw, status, i, j, a(3, 2)
  real(8) :: x

  call get_command_argument(1, side)
  call get_command_argument(2, name)
  open (newunit=file, file=name, status='replace')
  open (newunit=raw, file=trim(name)//'.raw', status='replace', form='unformatted')
  a = reshape([(i, i = 1, 6)], [3, 2])
  x = 1d0 / 3
  message = 'untouched'
  print *, 'before'
  !$omp target if(side == '1') map(a, word, message, status)
  write (*, '(a, i4, f8.3)') 'cell', 3, 1.5
  print *, x, real(x), cmplx(x, 2, 8), (1., -1.), .true., -1_1, 2_2, 3_8, 4_16, 'text', ''
  print *, a, a(3:1:-2, 2), a(1:0, 1), a > 2, ['ab', 'cd']
  print 10, (a(i, 1), x * i, i = 1, 3)
10 format(2(i2.2, es12.4, :, ' |'))
  write (*, '(f5.2)', advance='no', decimal='comma', sign='plus', round='up') x
  write (*, *, delim='quote') 'quoted'
  write (error_unit, *) 'an error', x
  write (file, '(3i3)') a
  flush (file)
  write (raw) a, x
  write (word, '(i0, a)') a(2, 2), 'th'
  print '(3a)', '[', word, ']'
  write (word, *) 12
  write (*, '(i3)', iostat=status, iomsg=message) 7
  print *, status, trim(message)
  write (file, '(i3)', iostat=status, iomsg=message) x
  print *, status /= 0, trim(message)
  !$omp end target
  print *, 'after ', word

  ! Statements stay whole, and a sequential part writes once.
  !$omp target teams distribute if(side == '1') num_teams(2)
  do i = 1, 2
    print *, 'one line'
    !$omp parallel do
    do j = 1, 100
      write (file, *) 'the', ' same ', 1, 2., 'line'
    end do
  end do
end program
