// One region in a small function of its own, as real programs have them.

void NAME(int *cells, int count) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    cells[i]++;
}
