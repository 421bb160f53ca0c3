// BUILD: %cc %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
// CHECK: omptarget error: {{.*}} cannot load the code of
// CHECK-NEXT: It uses `__llvm_rpc_client`

#pragma omp begin declare target device_type(nohost)
__attribute__((used, retain, visibility("protected"))) long __llvm_rpc_client = 1;
#pragma omp end declare target

int main(void) {
#pragma omp target
  ;
}
