// REQUIRES: host
//
// The registers and the shared memory are those that NVIDIA's linker reports.
// BUILD: %ferry c++ --for host,sm_90 -O2 %s -o %t -Xoffload-linker-nvptx64-nvidia-cuda -v 2>%t.log
// RUN: { grep -A1 "properties.*_main_l[0-9]*'" %t.log; %ferry inspect %t; } \
// RUN:   | FileCheck %s --check-prefixes=LINKER,CHECK,LINKED
// LINKER: used [[#REGISTERS:]] registers, {{.*}} [[#SHARED:]] bytes smem
// LINKED: inspect.cpp.tmp: 2 images, 2 kernels, 2 globals{{$}}
// LINKED: Image 0: shared object for host, {{.*}}B{{$}}
// LINKED: Image 1: cubin for sm_90, {{.*}}, with Ferry's device runtime
// LINKED-NEXT: MODE THREADS REGISTERS SHARED STACK KERNEL
// LINKED-NEXT: Generic 160 [[#REGISTERS]] [[#SHARED]] unknown line [[#]] of main
// LINKED-NEXT: SPMD 64 [[#]] 0 0 line [[#]] of void solver::scale<double>(double*, int)
//
// Bitcode and PTX have no registers yet. A stripped library and a static one tell as much.
// BUILD: %ferry c++ --for sim -O1 -fPIC -shared -s %s -o %t.so
// BUILD: %ferry c++ --for sm_80 -O1 -no-pie -Xoffload-linker --lto-emit-asm %s -o %t.ptx
// BUILD: %ferry c++ --for sm_80 -O1 -c %s -o %t.o && rm -f %t.a && ar rc %t.a %t.o
// RUN: %ferry inspect %t.so | FileCheck %s --check-prefixes=CHECK,TEXT -DIMAGE='bitcode for sim'
// RUN: %ferry inspect %t.ptx | FileCheck %s --check-prefixes=CHECK,TEXT -DIMAGE='PTX for sm_80'
// RUN: %ferry inspect %t.a | FileCheck %s --check-prefixes=CHECK,ARCHIVE,TEXT -DIMAGE=bitcode
// ARCHIVE: .a(inspect.cpp.tmp.o): 1 image, 2 kernels, 2 globals, not linked yet
// TEXT: Image 0: [[IMAGE]]
// TEXT-NEXT: MODE THREADS KERNEL
// TEXT-NEXT: Generic {{128|160}} line [[#]] of main
// TEXT-NEXT: SPMD 64 line [[#]] of void solver::scale<double>(double*, int)
//
// CHECK-EMPTY:
// CHECK-NEXT: Globals
// CHECK-NEXT: BYTES NAME
// CHECK-NEXT: 4 d{{$}}
// CHECK-NEXT: 800 solver::table
//
// RUN: %ferry inspect --json %t | python3 -m json.tool --compact > %t.json
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// JSON: {"bytes":800,"name":"solver::table","symbol":"_ZN6solver5tableE"}
// JSON-SAME: "format":"cubin","has_ferry_runtime":true

#include <cstdio>

#pragma omp declare target
int d = 3;
namespace solver {
double table[100];
}
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
#pragma omp end declare target

namespace solver {
template <class T> void scale(T *x, int n) {
  // JSON-SAME: "line":[[@LINE+1]],"max_threads":64,"mode":"SPMD","registers":{{[1-9]}}
#pragma omp target teams distribute parallel for map(x[ : n]) thread_limit(64)
  for (int i = 0; i < n; i++)
    x[i] *= table[i % 100] + d;
}
} // namespace solver

int main() {
  double x[10] = {};
  solver::scale(x, 10);
#pragma omp target teams
  {
    int number = fibonacci(d);
    std::printf("%d\n", number);
#pragma omp parallel
    x[0] = number;
  }
}
