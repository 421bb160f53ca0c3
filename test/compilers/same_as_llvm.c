// A program from plain clang runs on either library, chosen only by LD_LIBRARY_PATH. And Ferry has
// every C function that LLVM's has, but for those that no compiler since clang 19 calls.
//
// REQUIRES: host, llvm22
// BUILD: rm -rf %t.llvm && mkdir %t.llvm
// BUILD: ln -s %llvm22/runtime/libomptarget.so.22.1 %t.llvm/libomptarget.so
// BUILD: clang -O1 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -L%t.llvm %s -o %t
// RUN: env LD_LIBRARY_PATH=%llvm22/runtime %t 2>%t.library >%t.theirs && grep llvm-22 %t.library
// RUN: env LD_LIBRARY_PATH=%lib %t 2>%t.library >%t.ours && grep -F %lib %t.library
// RUN: diff %t.theirs %t.ours && FileCheck %s <%t.ours
//
// A DT_RPATH beats LD_LIBRARY_PATH, but not `ferry run`.
// BUILD: clang -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -L%t.llvm %s -o %t.pinned \
// BUILD:   -Wl,--disable-new-dtags,-rpath,%llvm22/runtime
// RUN: %ferry run --on host %t.pinned 2>%t.library | FileCheck %s && grep -F %lib %t.library
//
// RUN: names() { llvm-nm -DUj "$1" | cut -d@ -f1 | grep -vE '^(_Z|VERS|ompt_)' | sort -u; }
// RUN: comm -23 <(names %t.llvm/libomptarget.so) <(names %lib/libomptarget.so) | not grep -vxE \
// RUN:   -e '__tgt_target(_teams)?(_nowait)?(_mapper)?|__tgt_target_data_(begin|end|update)(_nowait)?' \
// RUN:   -e '__kmpc_push_target_tripcount(_mapper)?|__tgt_register_requires'

#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>

struct Samples {
  int count;
  double *values;
};

int main(void) {
  Dl_info library;
  dladdr(dlsym(RTLD_DEFAULT, "__tgt_register_lib"), &library);
  fprintf(stderr, "%s\n", library.dli_fname);

  double values[100], sum = 0;
  struct Samples samples = {100, values};
  for (int i = 0; i < 100; i++)
    values[i] = i;
#pragma omp target data map(to : samples, samples.values[0 : 100])
  {
    values[0] = 1000;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 100; i++)
      sum += samples.values[i] *= 2;
#pragma omp target update from(values[10 : 5])
  }
  printf("%d devices: %g %g %g %g\n", omp_get_num_devices(), sum, values[0], values[10],
         values[15]);
  // CHECK: 4 devices: 9900 1000 20 15
}
