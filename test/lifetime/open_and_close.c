// A thousand cycles of dlopen and dlclose leave nothing behind. The program itself has no OpenMP, as
// Python has none, so each cycle also closes the last library that needs Ferry.
//
// BUILD: %cc -O1 -fPIC -shared -DLIBRARY %s -o %t.so
// BUILD: clang -Wall -Werror %s -o %t
//
// The simulator keeps its last 4,096 freed blocks, so it takes longer to warm up. What is free in
// glibc's caches for each thread would count as used.
// RUN: GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
// RUN:   %t %t.so %if sim %{ 4200 %} %else %{ 20 %} 1000 | tee %t.figures

#ifdef LIBRARY
int total = 301;
#pragma omp declare target to(total)

int add_five(void) {
  int five = 5;
#pragma omp target map(to : five) map(always, from : total)
  total += five;
  return total;
}
#else
#include "../Inputs/expect.h"
#include "../Inputs/footprint.h"
#include <dlfcn.h>

static void cycle(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  EXPECT(library != NULL);
  int (*add_five)(void) = dlsym(library, "add_five");
  EXPECT(add_five() == 306 && add_five() == 311);
  dlclose(library);
  EXPECT(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL);
}

int main(int argc, char **argv) {
  int warm_up = atoi(argv[2]), cycles = atoi(argv[3]);
  for (int i = 0; i < warm_up; i++)
    cycle(argv[1]);
  struct Footprint before = footprint();
  for (int i = 0; i < cycles; i++)
    cycle(argv[1]);

  printf("%d cycles of dlopen and dlclose\n", cycles);
  struct Footprint growth = growth_since(before);
  EXPECT(growth.heap < 16 << 10 && growth.resident < 4 << 20);
  EXPECT(growth.regions < 10 && growth.files == 0);
}
#endif
