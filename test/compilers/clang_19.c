// A library from clang 19, with LLVM's device runtime inside, shares one mapping table with a
// program from clang 22. And clang 19's own way to pass pointers and mappers keeps the same rules.
//
// REQUIRES: llvm19 && (host || cuda)
// BUILD: rm -rf %t.dir && mkdir %t.dir
// BUILD: %clang19 -O2 -fPIC -shared %S/Inputs/from_clang_19.c -o %t.dir/libold.so
// BUILD: %cc %s -o %t -L%t.dir -lold
// RUN: env LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH %t
//
// BUILD: %clang19 -O1 %S/../mapping/structs_and_pointers.c -o %t.pointers
// BUILD: %clang19 -O1 -w %S/../mapping/mappers_lambdas_and_references.cpp -lstdc++ -o %t.mappers
// BUILD: %clang19 -O1 -fopenmp-version=52 %S/../mapping/unified_shared_memory.c -o %t.unified
// RUN: %t.pointers && %t.mappers && %t.unified

#include "../Inputs/expect.h"

long add_up(int *data, int count);
extern int calls;

int main(void) {
  enum { COUNT = 100000 };
  static int data[COUNT];
#pragma omp target data map(from : data)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COUNT; i++)
      data[i] = 1;
    EXPECT(add_up(data, COUNT) == COUNT);
    EXPECT(add_up(data, COUNT) == 2 * COUNT);
    EXPECT(data[0] == 0 && calls == 2);
  }
  EXPECT(data[COUNT - 1] == 4);
}
