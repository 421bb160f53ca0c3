// A launcher written by hand for LLVM's earlier interface.
//
// BUILD: %cc %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <stdint.h>

#define ITEMS int32_t count, void **bases, void **starts, int64_t *sizes, int64_t *types
void __tgt_target_data_begin(int64_t device, ITEMS);
void __tgt_target_data_update_nowait(int64_t device, ITEMS, int32_t, void *, int32_t, void *);
void __tgt_target_data_end(int64_t device, ITEMS);
int __tgt_target(int64_t device, void *region, ITEMS);
int __tgt_target_teams_mapper(void *, int64_t device, void *region, ITEMS, void *names,
                              void *mappers, int32_t teams, int32_t threads);
void __kmpc_push_target_tripcount(int64_t device, uint64_t trip_count);

extern struct {
  uint64_t header[2];
  void *address;
} __start_llvm_offload_entries[];

void the_only_kernel(int *x) {
#pragma omp target
  *x += 1;
}

int main(void) {
  enum { TO = 1, FROM = 2, PARAMETER = 0x20 };
  int x = 1;
  void *address[] = {&x}, *region = __start_llvm_offload_entries[0].address;
  int64_t size[] = {sizeof x};

  __tgt_target_data_begin(-1, 1, address, address, size, (int64_t[]){TO});
  EXPECT(__tgt_target(-1, region, 1, address, address, size, (int64_t[]){PARAMETER}) == 0);
  EXPECT(x == 1);
  __tgt_target_data_update_nowait(-1, 1, address, address, size, (int64_t[]){FROM}, 0, 0, 0, 0);
  EXPECT(x == 2);
  __kmpc_push_target_tripcount(-1, 1);
  EXPECT(__tgt_target_teams_mapper(NULL, -1, region, 1, address, address, size,
                                   (int64_t[]){PARAMETER}, NULL, NULL, 1, 1) == 0);
  __tgt_target_data_end(-1, 1, address, address, size, (int64_t[]){FROM});
  EXPECT(x == 3 && !PRESENT(&x));
}
