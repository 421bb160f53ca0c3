// Under Nsight, each construct is a range that is named for its source line.
//
// BUILD: %cc -O1 %s -o %t
// BUILD: clang -Wall -Werror -shared -fPIC %S/Inputs/nsight.c -o %t.so
// RUN: NVTX_INJECTION64_PATH=%t.so %t | FileCheck %s

int main(void) {
  int value = 0;
#pragma omp target enter data map(to : value)
  // CHECK: push enter data {{.*}}nvtx.c:[[@LINE-1]]
  // CHECK-NEXT: pop to 0
#pragma omp target map(always, from : value)
  // CHECK-NEXT: push target {{.*}}nvtx.c:[[@LINE-1]]
  // CHECK-NEXT: pop to 0
  value = 1;
  return value != 1;
}
