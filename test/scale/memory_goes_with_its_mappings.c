// A mapping that stays keeps none of the memory of those that came with it, and a huge construct
// keeps none of the host's.
//
// REQUIRES: host
// BUILD: %cc -O1 %s -o %t
// RUN: env FERRY_CHECK=off %t

#include "../Inputs/expect.h"
#include "../Inputs/footprint.h"

enum { MIB = 1 << 20, KEPT = 500, BYTES = 16 << 10, ROWS = 300000 };
static char kept[KEPT][BYTES], a[BYTES], b[BYTES], c[BYTES], d[BYTES], e[BYTES], f[BYTES];

struct Row {
  int *cells;
};
#pragma omp declare mapper(struct Row row) map(row, row.cells[0 : 1])

static struct Row rows[ROWS];
static int cells[2 * ROWS];

int main(void) {
#pragma omp target
  ;
  struct Footprint before = footprint();
  for (int i = 0; i < KEPT; i++) {
#pragma omp target enter data map(to : kept[i], a, b, c, d, e, f)
#pragma omp target exit data map(delete : a, b, c, d, e, f)
  }
  EXPECT(growth_since(before).heap < 2 * sizeof kept);

  for (int i = 0; i < ROWS; i++)
    rows[i].cells = &cells[2 * i];
  before = footprint();
#pragma omp target map(rows)
  rows[ROWS - 1].cells[0] = 1;
  omp_pause_resource(omp_pause_soft, omp_get_default_device());
  EXPECT(cells[2 * ROWS - 2] == 1 && growth_since(before).heap < 4 * MIB);
}
