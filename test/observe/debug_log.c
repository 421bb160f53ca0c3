// LIBOMPTARGET_DEBUG needs no special build, and can be narrowed to some modules.
//
// BUILD: %cc -O1 %s -o %t
// RUN: LIBOMPTARGET_DEBUG=1 %t 2>&1 | FileCheck %s --check-prefix=ALL
// RUN: LIBOMPTARGET_DEBUG=mapping %t 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=exec
// RUN: LIBOMPTARGET_DEBUG=maping %t 2>&1 | FileCheck %s --check-prefix=TYPO --implicit-check-not=thread

// ALL: omptarget debug {{[0-9.]+}} thread {{[0-9]+}} runtime: started device 0
// ALL: entries: device 0: loaded
// ALL: mapping: device 0: Creating new map entry
// ALL: exec: device 0: Launching kernel
// ONE: mapping: device 0: Creating new map entry
// TYPO: LIBOMPTARGET_DEBUG="maping" is ignored: {{.*}} mapping

int main(void) {
  int value = 0;
#pragma omp target map(value)
  value = 1;
  return value != 1;
}
