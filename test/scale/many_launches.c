// Memory stays flat over any number of launches, with their mappings, reductions and tasks.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t %if long %{ 10000000 %} %else %{ 20000 %} | tee %t.figures

#include "../Inputs/expect.h"
#include "../Inputs/footprint.h"

// The simulator keeps its last 4,096 freed blocks.
enum { ROUND = 100, WARM_UP = 50 * ROUND };

static long cells[ROUND];

static void launch(long count) {
  for (long round = 0; round < count / ROUND; round++) {
    long sum = 0;
    for (int length = 1; length <= ROUND - 2; length++) {
#pragma omp target map(tofrom : cells[0 : length]) thread_limit(1)
      cells[length - 1] = round;
    }
#pragma omp target map(tofrom : cells[ROUND - 2 : 2]) nowait thread_limit(1)
    cells[ROUND - 2] = cells[ROUND - 1] = round;
#pragma omp taskwait
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(1) thread_limit(1)
    for (int i = 0; i < ROUND; i++)
      sum += cells[i];
    EXPECT(sum == round * ROUND);
  }
}

int main(int argc, char **argv) {
  long count = atol(argv[1]);
  launch(WARM_UP);
  struct Footprint before = footprint();
  double start = omp_get_wtime();
  launch(count);
  printf("%ld launches: %.1f s\n", count, omp_get_wtime() - start);
  // The allowance is for libomp's helper threads, each of which sets itself up at its first task.
  struct Footprint growth = growth_since(before);
  EXPECT(growth.heap < 256 << 10 && growth.resident < 8 << 20 && growth.files == 0);
}
