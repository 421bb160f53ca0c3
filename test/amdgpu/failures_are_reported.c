// Where ROCm would abort or hang, the program stops with a message that names the region.
//
// REQUIRES: host
// BUILD: %S/Inputs/build_with_twin.sh %ferry cc gfx90a %t -O1 %s
// RUN: says() { not %S/Inputs/on_stand_in.sh $1 %t.twin %t $2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=$3 --implicit-check-not=stand-in --implicit-check-not='went on'; }
// RUN: says 5 fault FAULT && says 6 fault FAULT && says 7 fault FAULT && says 7 pinned FAULT
// RUN: says 6 assertion ASSERTION && says 6 lds LDS

#include <assert.h>
#include <ferry.h>
#include <stdio.h>
#include <string.h>

// Too large to be staged, so that its copy goes to HIP as it is.
static int results[1 << 16];

int main(int count, char **arguments) {
  const char *how = arguments[1];
  int *forgotten = (int *)0x7000dead0010, *out = results;
  if (strcmp(how, "pinned") == 0) {
    out = llvm_omp_target_alloc_host(sizeof results, 0);
    omp_target_associate_ptr(out, llvm_omp_target_alloc_shared(sizeof results, 0), sizeof results,
                             0, 0);
  }

  if (strcmp(how, "assertion") == 0) {
#pragma omp target map(from : results)
    {
      printf("count is %d\n", count);
      assert(count == 1);
    }
    // ASSERTION: count is 2
    // ASSERTION: count == 1
    // ASSERTION: omptarget error: {{.*}}.c:[[@LINE-7]]: {{.*}}it stopped itself
  } else if (strcmp(how, "lds") == 0) {
#pragma omp target teams ompx_dyn_cgroup_mem(1 << 17)
    ;
    // LDS: omptarget error: {{.*}}.c:[[@LINE-2]]: {{.*}}cannot have 131072 bytes of shared memory
  } else {
#pragma omp target map(always, from : out[0 : 1 << 16])
    out[0] = *forgotten;
    // FAULT: omptarget error: {{.*}}.c:[[@LINE-2]]: {{.*}}memory access fault in the page at 0x7000dead0000
    // FAULT: forgotten (0x7000dead0010) leads to no mapped data
  }
  printf("went on\n");
}
