// Ferry beside a library that calls CUDA's driver itself.
//
// REQUIRES: cuda
// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <dlfcn.h>

static void *driver;
#define CALL(name, ...) EXPECT(((int (*)())dlsym(driver, #name))(__VA_ARGS__) == 0)
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"

static void the_callers_context_stays_current(void) {
  void *own, *current, *primary;
  int x = 1;
  CALL(cuCtxCreate_v2, &own, 0, 0);
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(target : object)
#pragma omp target map(tofrom : x)
  x++;
  CALL(cuCtxGetCurrent, &current);
  CALL(cuDevicePrimaryCtxRetain, &primary, 0);
  EXPECT(x == 2 && current == own);
  EXPECT(omp_get_interop_ptr(object, omp_ipr_device_context, NULL) == primary);
#pragma omp interop destroy(object)
  CALL(cuCtxDestroy_v2, own);
  CALL(cuCtxSetCurrent, primary);
}

static long read_on_a_foreign_stream(void *address) {
  void *stream;
  long value = 0;
  CALL(cuStreamCreate, &stream, 1);
  CALL(cuMemcpyDtoHAsync_v2, &value, address, sizeof value, stream);
  CALL(cuStreamSynchronize, stream);
  return value;
}

// Small copies may be put off, but not once anyone else can know where they go.
static void copies_to_a_known_address_have_landed(void) {
  long value = 1, later = 3, *pointer = &later, **holder = &pointer;
#pragma omp target enter data map(to : value, holder[0 : 1])
  void *address = omp_get_mapped_ptr(&value, 0), *of_pointer = omp_get_mapped_ptr(holder, 0);
  EXPECT(read_on_a_foreign_stream(address) == 1);
  value = 2;
#pragma omp target enter data map(always, to : value)
  EXPECT(read_on_a_foreign_stream(address) == 2);

#pragma omp target enter data map(to : holder[0][0 : 1])
  address = (void *)read_on_a_foreign_stream(of_pointer);
  EXPECT(read_on_a_foreign_stream(address) == 3);
  later = 4;
#pragma omp target enter data map(always, to : later)
  EXPECT(read_on_a_foreign_stream(address) == 4);
#pragma omp target exit data map(delete : value, later, pointer)
}

// As GPU-aware MPI does.
static void mapped_memory_can_be_shared_with_other_processes(void) {
  char data[100], handle[64];
#pragma omp target data map(alloc : data)
  CALL(cuIpcGetMemHandle, handle, omp_get_mapped_ptr(data, 0));
}

int main(void) {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  CALL(cuInit, 0);
  the_callers_context_stays_current();
  copies_to_a_known_address_have_landed();
  mapped_memory_can_be_shared_with_other_processes();
}
