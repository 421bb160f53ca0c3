// LIBOMPTARGET_HEAP_SIZE holds although another library's kernel has fixed the driver's own heap.
//
// REQUIRES: cuda
// BUILD: %cc -O1 %s -o %t
// RUN: LIBOMPTARGET_HEAP_SIZE=64M %t >%t.out 2>&1 && test ! -s %t.out

#include "../Inputs/cuda_driver.h"

static const char ptx[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".extern .func (.param .b64 r) malloc(.param .b64 n);\n"
    ".visible .entry allocate() { .param .b64 n; .param .b64 r; st.param.b64 [n], 8;\n"
    "call.uni (r), malloc, (n); ret; }\n";

int main(void) {
  void *module, *kernel;
  use_primary_context();
  CUDA(cuModuleLoadData, (void **, const char *), &module, ptx);
  CUDA(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "allocate");
  CUDA(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void *, void *), kernel,
       1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
  CUDA(cuCtxSynchronize, ());

  int has_room = 0;
#pragma omp target map(from : has_room)
  {
    char *volatile memory = malloc(32 << 20);
    has_room = memory != NULL;
    free(memory);
  }
  EXPECT(has_room);
}
