// Sizes and offsets over 4 GiB are not cut to 32 bits: in a mapping, a section, an update or a copy.
//
// REQUIRES: long || cuda
// BUILD: %cc -O2 %s -o %t
// RUN: %t | tee %t.figures

#include "../Inputs/expect.h"

int main(void) {
  const long count = (1L << 29) + (1L << 24) + 3, stride = 4099, tail = count - 100;
  long *cells = malloc(count * sizeof *cells), wrong = 0, copied = 0;
  EXPECT(cells != NULL);
  for (long i = 0; i < count; i++)
    cells[i] = i;

  double start = omp_get_wtime();
#pragma omp target data map(tofrom : cells[0 : count])
  {
#pragma omp target teams distribute parallel for
    for (long i = 0; i < count; i += stride)
      cells[i] = -cells[i];

    cells[count - 1] = 7;
#pragma omp target update to(cells[count - 1 : 1])
#pragma omp target map(present, alloc : cells[tail : 100])
    cells[count - 1] *= 6;
    int device = omp_get_default_device();
    EXPECT(omp_target_memcpy(&copied, omp_get_mapped_ptr(cells, device), sizeof copied, 0,
                             (count - 1) * sizeof *cells, omp_get_initial_device(), device) == 0);
  }
  printf("%.2f GiB there and back: %.1f s\n", count * 8.0 / (1 << 30), omp_get_wtime() - start);

  for (long i = 0; i < count - 1; i++)
    wrong += cells[i] != (i % stride ? i : -i);
  EXPECT(wrong == 0 && copied == 42 && cells[count - 1] == 42 && !PRESENT(cells));
}
