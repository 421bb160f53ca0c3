// The link names what a kernel calls and the device lacks, with the line, also without -g.
//
// REQUIRES: gpu
// BUILD: not %cxx -O0 %s -o %t 2>%t.O0 && not %cxx -O2 -g0 %s -o %t 2>%t.O2
// RUN: FileCheck %s <%t.O0 && FileCheck %s <%t.O2

#include <cstdlib>

namespace solver {
double residual(int);
}

static bool is_verbose() {
  // CHECK-DAG: is_named.cpp:[[@LINE+1]]: error: the region at line [[@LINE+6]] of main calls `getenv`, which the device does not have
  return std::getenv("VERBOSE");
}

int main() {
  double result;
#pragma omp target map(result)
  // CHECK-DAG: is_named.cpp:[[@LINE+1]]: error: {{.*}} calls `solver::residual(int)`
  result = solver::residual(is_verbose());
}
