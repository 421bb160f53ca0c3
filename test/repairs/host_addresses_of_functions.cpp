// Kernels call `declare target indirect` and virtual functions through addresses that the host took,
// and get the device's versions.
//
// BUILD: %cxx -O0 -Wno-openmp-mapping %s -o %t.O0 && %cxx -O2 -Wno-openmp-mapping %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"

int side = 1;
#pragma omp declare target(side)

int twice(int x) { return 2 * x + side; }
int square(int x) { return x * x + side; }
#pragma omp declare target to(twice, square) indirect

#pragma omp begin declare target
struct Shape {
  int scale = 10;
  virtual int corners() const { return side; }
};
struct Named {
  virtual int letters() const { return 0; }
};
struct Square : Named, virtual Shape {
  int corners() const override { return 4 * scale + side; }
  int letters() const override { return 6 + side; }
};
#pragma omp end declare target

static void functions() {
  int (*argument)(int) = twice, (*table[2])(int) = {square, twice};
  struct {
    int x, (*function)(int);
  } record = {5, square};
  int results[4];
#pragma omp target firstprivate(argument) map(to : table, record) map(from : results)
  {
    int (*own)(int) = record.x ? square : twice;
    results[0] = argument(21), results[1] = table[0](3) + table[1](4);
    results[2] = record.function(record.x), results[3] = own(2);
  }
  EXPECT(results[0], 43);
  EXPECT(results[1], 19);
  EXPECT(results[2], 26);
  EXPECT(results[3], 5);
}

static void objects() {
  Square square;
  Shape plain, *shape = &square, *other = &plain;
  Named *named = &square;
  auto member = &Named::letters;
  int results[5];
#pragma omp target data map(to : square, plain)
#pragma omp target map(to : member) map(from : results)
  {
    Square made;
    results[0] = shape->corners(), results[1] = other->corners(), results[2] = (named->*member)();
    results[3] = square.scale, results[4] = (results[3] ? &made : other)->corners();
  }
  EXPECT(results[0], 41);
  EXPECT(results[1], 1);
  EXPECT(results[2], 7);
  EXPECT(results[3], 10);
  EXPECT(results[4], 41);
}

int main() {
  side = 1000;
  functions();
  objects();
  return failures;
}
