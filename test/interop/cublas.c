// cuBLAS works on mapped data, between two kernels, on the object's stream.
//
// REQUIRES: cuda, cublas
// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t %cublas

#include "../Inputs/expect.h"
#include <dlfcn.h>

enum { COUNT = 1 << 24, REPEATS = 20 };

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW), *blas;
  EXPECT(library != NULL);
  int (*create)(void **) = dlsym(library, "cublasCreate_v2");
  int (*set_stream)(void *, void *) = dlsym(library, "cublasSetStream_v2");
  int (*axpy)(void *, int, double *, double *, int, double *, int) =
      dlsym(library, "cublasDaxpy_v2");

  double *x = malloc(COUNT * sizeof *x), *y = malloc(COUNT * sizeof *y), two = 2, sum = 0;
  omp_interop_t object = omp_interop_none;
#pragma omp target data map(alloc : x[0 : COUNT], y[0 : COUNT])
  {
    EXPECT(create(&blas) == 0);
#pragma omp target teams distribute parallel for depend(out : y) nowait
    for (int i = 0; i < COUNT; i++)
      x[i] = 1, y[i] = 3;

#pragma omp interop init(targetsync : object) depend(inout : y)
    EXPECT(omp_get_interop_int(object, omp_ipr_fr_id, NULL) == omp_ifr_cuda);
    EXPECT(set_stream(blas, omp_get_interop_ptr(object, omp_ipr_targetsync, NULL)) == 0);
#pragma omp target data use_device_ptr(x, y)
    for (int i = 0; i < REPEATS; i++)
      EXPECT(axpy(blas, COUNT, &two, x, 1, y, 1) == 0);
#pragma omp interop destroy(object) depend(inout : y) nowait

#pragma omp target teams distribute parallel for depend(in : y) reduction(+ : sum)
    for (int i = 0; i < COUNT; i++)
      sum += y[i];
  }
  EXPECT(sum == (3.0 + 2 * REPEATS) * COUNT);
}
