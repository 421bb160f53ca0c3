!$omp target teams distribute parallel do collapse(3)
do k = 2, n - 1
  do j = 2, n - 1
    do i = 2, n - 1
      out(i, j, k) = in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k) &
        + in(i, j, k - 1) + in(i, j, k + 1) - 6 * in(i, j, k)
    end do
  end do
end do
