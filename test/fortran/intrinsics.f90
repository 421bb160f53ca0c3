! A kernel has the intrinsics on arrays and characters, at every level of optimisation.
!
! BUILD: %fc -O0 %s -o %t.O0
! BUILD: %fc -O2 %s -o %t.O2
! RUN: %t.O0
! RUN: %t.O2

module uses
  implicit none
contains
  subroutine put(r, n, values)
    !$omp declare target
    real(8) :: r(*), values(:)
    integer :: n
    r(n + 1:n + size(values)) = values
    n = n + size(values)
  end subroutine

  subroutine on_arrays(a, k, along, r)
    !$omp declare target
    real(8) :: a(:, :), r(*)
    integer :: k(:, :), along, n
    n = 0
    call put(r, n, reshape(matmul(a, transpose(a)), [9]))
    call put(r, n, [matmul(transpose(a), a(:, 1)), matmul(a(:, 2), a)])
    call put(r, n, pack(real(matmul(k, transpose(a)), 8), .true.))
    call put(r, n, pack(cshift(a, 1, 2) + cshift(a, k(1, :)) + eoshift(a, -1, 5d0), k > 2))
    call put(r, n, pack(reshape(a, [2, 7], pad = [1d0, 2d0], order = [2, 1]), .true.))
    call put(r, n, pack(spread(a(:, 1), 1, 3) + spread(a(1, :3), 2, 3), .true.))
    call put(r, n, pack(unpack(a(:, 1), k == 1, -a), k < 3, spread(0d0, 1, 12)))
    call put(r, n, real([maxloc(a), minloc(a, k > 1), maxloc(k, back = .true.)], 8))
    call put(r, n, real([maxloc(a, 1), minloc(k, 2), maxloc(a(:, 1), 1), findloc(k, 3)], 8))
    call put(r, n, [sum(a, 1), product(a, 2), maxval(a, 1, k > 0), minval(a, 2), norm2(a, 1)])
    call put(r, n, real([count(k > 1, 2), merge(1, 0, any(k > 3, 1)), merge(1, 0, all(k > 0, 2))], 8))
    call put(r, n, [sum(a, along), maxval(a, along)])
    call put(r, n, real([minloc(a, along), count(k > 1, along), product(k, along)], 8))
    call put(r, n, pack(cshift(a, 1, along) + eoshift(a, 1, dim = along), .true.))
    call put(r, n, real([findloc(k, 2, along), iand(iall(k), iany(k)), iparity(k)], 8))
    call put(r, n, [dot_product(a(:, 1), k(:, 2)), abs(sum(cmplx(a, k, 8)))])
  end subroutine

  subroutine on_characters(word, r)
    !$omp declare target
    character(*) :: word
    integer :: r(12)
    character(20) :: line
    line = trim(adjustl(word)) // repeat('-', 3) // adjustr(word)
    r(1:4) = [len(trim(word)), len_trim(line), index(word, 'wind'), index(line, 'w', .true.)]
    r(5:8) = [scan(word, 'dn'), scan(word, 'uw', .true.), verify(word, ' up'), index(word, 'x')]
    r(9:12) = [index(word, ''), index(word, '', .true.), ichar(line(7:7)), verify(word, ' ', .true.)]
  end subroutine
end module

program intrinsics
  use uses
  implicit none
  real(8) :: a(3, 4), found(250), expected(250)
  integer :: k(3, 4), places(12), expected_places(12), i, along
  character(10) :: word
  a = reshape([(mod(7 * i, 11), i = 1, 12)], shape(a))
  k = reshape([(mod(3 * i, 5), i = 1, 12)], shape(k))
  word = ' upwind'
  do along = 1, 2
    found = 0
    expected = 0
    !$omp target map(found, places)
    call on_arrays(a, k, along, found)
    call on_characters(word, places)
    !$omp end target
    call on_arrays(a, k, along, expected)
    call on_characters(word, expected_places)
    if (any(abs(found - expected) > 1d-12)) error stop 1
    if (any(places /= expected_places)) error stop 2
  end do
end program
