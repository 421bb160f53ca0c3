// What `restrict` keeps from changing is read through the read-only cache, and nothing else is.
//
// REQUIRES: host
// BUILD: rm -rf %t && mkdir %t && cd %t
// BUILD: %ferry cc --for sm_80 -O2 -save-temps %s -o program
// RUN: FileCheck %s <%t/program.nvptx64.sm_80.s

// CHECK-LABEL: .entry {{.*}}_add_
// CHECK: ld.global.nc.b32
// CHECK: ld.global.b64
void add(double *restrict sum, const float *restrict term) {
#pragma omp target map(sum[0], term[0])
  *sum = *term + *sum;
}

// CHECK-LABEL: .entry {{.*}}_may_overlap_
// CHECK-NOT: ld.global.nc
// CHECK: ret;
void may_overlap(double *sum, const double *term, const double *restrict unused) {
#pragma omp target map(sum[0], term[0], unused[0])
  *sum = *term + *sum;
}

int main(void) {}
