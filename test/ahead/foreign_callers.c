// A timer around a library's function stays true in a program that Ferry did not compile.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -fPIC -shared -DLIBRARY %s -o %t.so
// BUILD: gcc -O2 %s -o %t -ldl
// RUN: %S/Inputs/calls.sh %t %t.so | FileCheck %s
// RUN: %S/Inputs/calls.sh python3 -c 'import ctypes, os, sys; run = ctypes.CDLL(sys.argv[1]).run; \
// RUN:   run(); os.write(2, b"case timed\n"); run(); os.write(2, b"end\n")' %t.so | FileCheck %s
// CHECK: timed: launch launch launch wait.

#ifdef LIBRARY
static int counter;
#pragma omp declare target(counter)

void run(void) {
  for (int i = 0; i < 3; i++) {
#pragma omp target
    counter++;
  }
}
#else
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void (*run)(void) = dlsym(dlopen(argv[1], RTLD_NOW), "run");
  run();
  fputs("case timed\n", stderr);
  run();
  fputs("end\n", stderr);
}
#endif
