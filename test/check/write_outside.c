// A kernel that writes outside a mapped section is a certain error, which fails the run.
//
// BUILD: %cc -O1 %s -o %t
// RUN: not %ferry run --check %t wrong 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --check-prefix=TWIN --implicit-check-not=omptarget

// TWIN: omptarget check: 0 errors, 0 likely errors, 0 pieces of advice

#include <stdio.h>

struct Mesh {
  double *cells;
};

int main(int count, char **arguments) {
  int slip = count > 1;
  double values[200] = {0}, *field = values;

  for (int step = 0; step < 3; step++) {
#pragma omp target teams distribute parallel for map(field[0 : 100])
    // CHECK: omptarget error: {{.*}}write_outside.c:[[@LINE-1]]: the kernel wrote outside field[0:100], up to 8 B past its end
    for (int i = 0; i < 100 + slip; i++)
      field[i] = step + 1;
  }

#pragma omp target map(field[50 : 50])
  // CHECK: omptarget error: {{.*}}write_outside.c:[[@LINE-1]]: the kernel wrote outside field[50:50], up to 16 B before its start
  field[50 - 2 * slip] = 7;

  // The kernel names only the struct, and finds the section through its pointer.
  struct Mesh mesh = {values};
#pragma omp target data map(to : mesh) map(mesh.cells[0 : 10])
#pragma omp target
  // CHECK: omptarget error: {{.*}}write_outside.c:[[@LINE-1]]: the kernel wrote outside mesh.cells[0:10]
  // CHECK-NEXT: mapped {{.*}} at {{.*}}write_outside.c:[[@LINE-3]]
  mesh.cells[9 + slip] = 5;

#pragma omp target map(field[0 : 20])
  // CHECK: omptarget error: {{.*}}write_outside.c:[[@LINE-1]]: the kernel wrote outside field[0:20]
  field[19 + slip] += 0.5;

  // Their guards are too many to be fetched right behind the kernel.
  static double wide[11][4096];
  double *a = wide[0], *b = wide[1], *c = wide[2], *d = wide[3], *e = wide[4], *f = wide[5];
  double *g = wide[6], *h = wide[7], *j = wide[8], *k = wide[9], *m = wide[10], *n = values;
#pragma omp target data map(to : a[ : 4000], b[ : 4000], c[ : 4000], d[ : 4000], e[ : 4000],       \
                                f[ : 4000])
#pragma omp target map(to : g[ : 4000], h[ : 4000], j[ : 4000], k[ : 4000], m[ : 4000])            \
    map(from : n[ : 1])
  // CHECK: omptarget error: {{.*}}write_outside.c:[[@LINE-2]]: the kernel wrote outside n[:1], up to 8 B past its end
  n[0] = n[slip] = *a + *b + *c + *d + *e + *f + *g + *h + *j + *k + *m + 1;

  puts("went on");
  // CHECK: went on
  // CHECK: omptarget check: 5 errors, 0 likely errors
  // CHECK-NEXT: 3 times: {{.*}} a write outside field[0:100]
}
