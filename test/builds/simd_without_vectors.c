// A target region's `simd` loop that cannot be vectorised gets no warning. The host's own still does.
//
// REQUIRES: host
// RUN: %ferry cc --for sim,host -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:

#pragma omp begin declare target
void visit(int index);
#pragma omp end declare target

void visit_twice(int count) {
#pragma omp target teams distribute parallel for simd
  for (int i = 0; i < count; i++)
    visit(i);
// CHECK: warning: {{.*}}:[[@LINE+1]]:1: loop not vectorized
#pragma omp simd
  for (int i = 0; i < count; i++)
    visit(i);
}
