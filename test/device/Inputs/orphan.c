// Constructs whose parallel region is in another object.

#include <omp.h>

void share_out(int count, int *levels) {
#pragma omp for schedule(dynamic)
  for (int i = 0; i < count; i++)
    levels[i] += omp_get_level() * 100 + omp_get_num_threads();
}
#pragma omp declare target(share_out)
