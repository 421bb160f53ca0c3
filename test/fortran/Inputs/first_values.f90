block data first_values
  real :: base, parts(2)
  common /first/ base, parts
  !$omp declare target(/first/)
  data base, parts /3.0, 4.0, 5.0/
end block data
