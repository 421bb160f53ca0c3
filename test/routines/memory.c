// BUILD: %cc %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>
#include <string.h>

static int device, last, host;

static void copies_go_between_any_two_devices(void) {
  int in[8] = {0, 1, 2, 3, 4, 5, 6, 7}, out[8] = {0}, size = sizeof(int);
  int *here = omp_target_alloc(sizeof in, device), *there = omp_target_alloc(sizeof in, last);
  int *on_host = omp_target_alloc(sizeof in, host);
  EXPECT(omp_target_memset(here, 0xff, sizeof in, device) == here);
  EXPECT(omp_target_memcpy(here, in, 4 * size, size, 2 * size, device, host) == 0);
#pragma omp target is_device_ptr(here)
  here[1] *= 10;
  EXPECT(omp_target_memcpy(there, here, sizeof in, 0, 0, last, device) == 0);
  EXPECT(omp_target_memcpy(on_host, there, sizeof in, 0, 0, host, last) == 0);
  EXPECT(omp_target_memcpy(out, on_host, sizeof in, 0, 0, -1, host) == 0);
  EXPECT(memcmp(out, (int[]){-1, 20, 3, 4, 5, -1, -1, -1}, sizeof out) == 0);
  omp_target_free(here, device);
  omp_target_free(there, last);
  omp_target_free(on_host, host);
  EXPECT(omp_target_alloc(0, device) == NULL);
}

static void rectangles_have_any_number_of_dimensions(void) {
  static short in[3][4][5][6], out[2][3][4][7];
  for (int i = 0; i < 3 * 4 * 5 * 6; i++)
    ((short *)in)[i] = i + 1;
  const size_t in_size[] = {3, 4, 5, 6}, out_size[] = {2, 3, 4, 7}, volume[] = {2, 2, 3, 4};
  const size_t in_at[] = {1, 2, 1, 2}, out_at[] = {0, 1, 0, 3}, zeros[4] = {0};
  short *packed = omp_target_alloc(2 * 2 * 3 * 4 * sizeof(short), device);
  EXPECT(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, device, host) >= 4);

  for (int count = 1; count <= 4; count++) {
    int skip = 4 - count;
    memset(out, 0, sizeof out);
    EXPECT(0 == omp_target_memcpy_rect(packed, in, sizeof(short), count, volume + skip, zeros,
                                       in_at + skip, volume + skip, in_size + skip, device, host));
    EXPECT(0 == omp_target_memcpy_rect(out, packed, sizeof(short), count, volume + skip,
                                       out_at + skip, zeros, out_size + skip, volume + skip, host,
                                       device));
    for (size_t flat = 0; flat < sizeof out / sizeof(short); flat++) {
      size_t rest = flat, source = 0, pitch = 1, is_inside = 1;
      for (int axis = 3; axis >= skip; pitch *= in_size[axis], rest /= out_size[axis--]) {
        size_t index = rest % out_size[axis] - out_at[axis];
        is_inside &= index < volume[axis];
        source += (index + in_at[axis]) * pitch;
      }
      EXPECT(((short *)out)[flat] == (is_inside && rest == 0 ? source + 1 : 0));
    }
  }
  omp_target_free(packed, device);
}

static void associated_memory_is_present_until_it_is_disassociated(void) {
  int a[4] = {1, 2, 3, 4}, *storage = omp_target_alloc(2 * sizeof a, device);
  EXPECT(omp_target_associate_ptr(a, storage, sizeof a, sizeof a, device) == 0);
  EXPECT(omp_target_associate_ptr(a, storage, sizeof a, sizeof a, device) == 0);
  EXPECT(omp_get_mapped_ptr(a + 1, device) == storage + 5 && omp_get_mapped_ptr(a, host) == a);
#pragma omp target update to(a)
#pragma omp target map(tofrom : a)
  a[0] = 10;
#pragma omp target exit data map(delete : a)
  EXPECT(a[0] == 1 && PRESENT(a));
  EXPECT(omp_target_disassociate_ptr(a, device) == 0);
  EXPECT(!PRESENT(a) && omp_get_mapped_ptr(a, device) == NULL);
  EXPECT(omp_target_memcpy(a, storage, sizeof a, 0, sizeof a, host, device) == 0 && a[0] == 10);
  omp_target_free(storage, device);
}

static void kernels_and_the_host_share_some_kinds_of_memory(void) {
  int *pinned = llvm_omp_target_alloc_host(sizeof(int), device);
  int *managed = llvm_omp_target_alloc_shared(sizeof(int), device);
  int *private = llvm_omp_target_alloc_device(sizeof(int), device);
  int *own = malloc(4096), *locked = llvm_omp_target_lock_mem(own, 4096, device);
  EXPECT(llvm_omp_target_lock_mem(own + 1, 4, device) == locked + 1);
  llvm_omp_target_unlock_mem(own + 1, device);
  EXPECT(omp_target_is_accessible(pinned, sizeof(int), device));
  EXPECT(omp_target_is_accessible(managed, sizeof(int), device));
  *pinned = 1, *managed = 2, *own = 3;
#pragma omp target is_device_ptr(pinned, managed, private, locked)
  {
    *private = *pinned + *managed + *locked;
    *pinned = *managed = *locked = *private;
  }
  EXPECT(*pinned == 6 && *managed == 6 && *own == 6);
  llvm_omp_target_unlock_mem(own, device);
  llvm_omp_target_free_host(pinned, device);
  llvm_omp_target_free_shared(managed, device);
  llvm_omp_target_free_device(private, device);
}

static void what_is_accessible_can_be_used(void) {
  int *plain = calloc(1, sizeof(int));
  EXPECT(omp_target_is_accessible(plain, sizeof(int), host));
  EXPECT(!omp_target_is_accessible(NULL, sizeof(int), device));
  if (omp_target_is_accessible(plain, sizeof(int), device)) {
#pragma omp target is_device_ptr(plain)
    *plain = 1;
    EXPECT(*plain == 1);
  }
}

int main(void) {
  device = omp_get_default_device(), host = omp_get_initial_device(), last = host - 1;
  copies_go_between_any_two_devices();
  rectangles_have_any_number_of_dimensions();
  associated_memory_is_present_until_it_is_disassociated();
  kernels_and_the_host_share_some_kinds_of_memory();
  what_is_accessible_can_be_used();
}
