// No GPU's code is compiled or linked without the compiler stage.
//
// REQUIRES: host
// RUN: without() { %ferry flags --for sm_90 "${@:2}" | sed -E "s/\S*$1\S*//g"; }
// RUN: clang $(without -fpass-plugin --compile) -c %s -o %t.o
// RUN: not %ferry cc --for sm_90 %t.o -o %t 2>&1 | FileCheck %s --check-prefix=COMPILED
// COMPILED: error: `__omp_offloading_{{.*}}` was compiled without Ferry's compiler stage
//
// RUN: %ferry cc --for sm_90 -c %s -o %t.o
// RUN: not clang $(without '\S*-plugin') %t.o -o %t 2>&1 | FileCheck %s --check-prefix=LINKED
// LINKED: __ferry_link_needs_the_flags_that_ferry_flags_prints
//
// A compiler that cannot load it is named, with what to do.
// RUN: rm -rf %t.tree && mkdir %t.tree && cp -a %lib %lib/../bin %t.tree
// RUN: echo >%t.tree/lib/ferry/libferry-compiler.so
// RUN: not %t.tree/bin/ferry cc --for host %s -o %t 2>&1 | FileCheck %s --check-prefix=LOADING
// RUN: not %t.tree/bin/ferry flags --for host 2>&1 | FileCheck %s --check-prefix=LOADING
// RUN: not %t.tree/bin/ferry doctor | FileCheck %s --check-prefix=LOADING
// LOADING: clang{{.*}} cannot load Ferry's compiler stage
// LOADING: FERRY_LLVM_BIN=FOLDER make install
//
// RUN: %ferry cc --for sim %s -o %t
// RUN: not %t.tree/bin/ferry run %t 2>&1 | FileCheck %s --check-prefix=SIMULATED
// SIMULATED: `opt` cannot load Ferry's compiler stage

int main(void) {
#pragma omp target
  ;
}
