// A later compiler's map type is refused before anything moves.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
// CHECK: a list item has the map-type bits 0x10000, which Ferry does not know
// CHECK: Ferry serves clang and flang 19 to 23.

void __tgt_target_data_update_mapper(void *location, long device, int count, void **bases,
                                     void **starts, long *sizes, long *types, void *names,
                                     void *mappers);

int main(void) {
  int x = 0;
#pragma omp target enter data map(to : x)
  void *address = &x;
  long size = sizeof x, type = 0x10002;
  __tgt_target_data_update_mapper(0, 0, 1, &address, &address, &size, &type, 0, 0);
}
