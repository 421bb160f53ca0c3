static int tally;
#pragma omp declare target link(tally)

static int add(int more) {
#pragma omp target map(tally)
  tally += more;
  return tally;
}

int add_elsewhere(int more);
