// A mapping keeps its name when the library that made it, or any other, is closed.
//
// BUILD: %cc -g -fPIC -shared -DLIBRARY %s -o %t.so
// BUILD: %cc -g %s -o %t
// RUN: %t %t.so 2>&1 | FileCheck %s

#include <dlfcn.h>
#include <ferry.h>

#ifdef LIBRARY
void keep(int *cells) {
  // CHECK: cells[0:4], from {{.*}}names_outlast_their_library.c:[[@LINE+1]]
#pragma omp target enter data map(to : cells[0 : 4])
#pragma omp target
  cells[0]++;
}
#else
int main(int argc, char **argv) {
  int cells[4] = {0};
  void *library = dlopen(argv[1], RTLD_NOW);
  ((void (*)(int *))dlsym(library, "keep"))(cells);
  dlclose(library);
  ompx_dump_mapping_tables();
}
#endif
