// The program's libomp knows the memory spaces and the routines that its omp.h has.
//
// REQUIRES: own-libomp && (host || cuda)
// BUILD: %cc -fopenmp-version=60 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
  omp_alloctrait_t traits[] = {{omp_atk_alignment, 256}};
  omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, traits);
  int *value = omp_alloc(sizeof *value, allocator);
  EXPECT(value && (size_t)value % 256 == 0);
#pragma omp target map(from : value[0 : 1])
  *value = 7;
  EXPECT(*value == 7);
  omp_free(value, allocator);
  omp_destroy_allocator(allocator);
  EXPECT(omp_get_memspace_num_resources(omp_null_mem_space) == 0);
}
