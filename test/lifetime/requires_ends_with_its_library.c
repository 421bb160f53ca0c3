// Once a library with `requires unified_shared_memory` is closed, `map` copies again.
//
// REQUIRES: host || sim
// BUILD: %cc -fPIC -shared -DLIBRARY %s -o %t.so
// BUILD: %cc %s -o %t
// RUN: %t %t.so

#include "../Inputs/expect.h"
#include <dlfcn.h>

#ifdef LIBRARY
#pragma omp requires unified_shared_memory

void set(int *cell) {
#pragma omp target
  *cell = 1;
}
#else
int main(int argc, char **argv) {
  int cell = 0;
  void *library = dlopen(argv[1], RTLD_NOW);
  ((void (*)(int *))dlsym(library, "set"))(&cell);
  EXPECT(cell == 1 && dlclose(library) == 0);
#pragma omp target map(to : cell)
  cell = 2;
  EXPECT(cell == 1);
}
#endif
