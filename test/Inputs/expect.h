// A check that says where it failed, for tests with more results than FileCheck is good for.

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(...)                                                                                \
  ((__VA_ARGS__)                                                                                   \
       ? (void)0                                                                                   \
       : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(2)))

#define PRESENT(pointer) omp_target_is_present(pointer, omp_get_default_device())
