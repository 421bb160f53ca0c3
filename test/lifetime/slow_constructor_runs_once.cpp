// A thread waits for another that is loading the image, however long its constructors take. So does
// a library's constructor, which holds the dynamic linker's lock.
//
// REQUIRES: host || (sim && nvptx)
// BUILD: %cxx -O1 %s -o %t -Wl,--export-dynamic-symbol=is_ready
// BUILD: echo 'int is_ready(void), ready; __attribute__((constructor)) void ask(void) \
// BUILD:   { ready = is_ready(); }' | clang -xc - -fPIC -shared -o %t.so
// RUN: %t %t.so | FileCheck %s

#include <cstdio>
#include <dlfcn.h>
#include <omp.h>
#include <unistd.h>

#pragma omp begin declare target
struct Table {
  bool is_ready = false;
  Table() {
    if (!omp_is_initial_device()) {
      std::puts("filling the table");
      const double end = omp_get_wtime() + 4.5;
      while (!is_ready)
        is_ready = omp_get_wtime() > end;
    }
  }
} table;
#pragma omp end declare target

extern "C" int is_ready() {
  int ready = 0;
#pragma omp target map(from : ready)
  ready = table.is_ready;
  return ready;
}

int main(int argc, char **argv) {
  int ready = 0;
#pragma omp parallel num_threads(3) reduction(+ : ready)
  if (omp_get_thread_num() == 2)
    usleep(500000), ready += *(int *)dlsym(dlopen(argv[1], RTLD_NOW), "ready");
  else
    ready += is_ready();
  // CHECK: filling the table
  // CHECK-NOT: filling
  // CHECK: ready for 3
  std::printf("ready for %d\n", ready);
}
