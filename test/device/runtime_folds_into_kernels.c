// With LTO, nothing of the runtime is left in a simple kernel, though another
// kernel of the program nests parallel regions.
//
// It only compiles, so one kind of device is enough.
// REQUIRES: host
// BUILD: rm -rf %t && mkdir %t && cd %t
// BUILD: %ferry cc --for sm_90 -O3 -save-temps %s -o alone
// BUILD: %ferry cc --for sm_90 -O3 -save-temps -DNESTED %s -o beside
// RUN: FileCheck %s --check-prefixes=CHECK,ALONE < %t/alone.nvptx64.sm_90.s
// RUN: FileCheck %s < %t/beside.nvptx64.sm_90.s
// RUN: llvm-readelf --sections %t/alone.nvptx64.sm_90.img | not grep 'nv.shared.*triad'
//
// LLVM 19 needs 28 registers for it.
// RUN: %cuda/bin/ptxas -v -arch sm_90 %t/alone.nvptx64.sm_90.s -o %t/cubin 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REGISTERS
// REGISTERS: Used {{(1?[0-9]|2[0-8])}} registers

// CHECK-NOT: .func
// ALONE-NOT: .shared
// CHECK: .entry {{.*}}triad
// CHECK-NOT: {{call|bar|\.local}}
// ALONE-NOT: .shared
// CHECK: fma.rn.f64
// CHECK-NOT: {{call|bar}}
// CHECK: ret;
void triad(int n, double *a, const double *b, const double *c, double scale) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    a[i] = b[i] + scale * c[i];
}

#ifdef NESTED
void nested(int n, double *a) {
#pragma omp target parallel for
  for (int i = 0; i < n; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      a[i * n + j] = 0;
}
#endif

int main(void) {}
