// Calls CUDA's driver as another library in the process would, with no header of CUDA's.

#include "expect.h"
#include <dlfcn.h>

#define CUDA(name, types, ...)                                                                     \
  EXPECT(((int(*) types)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))(__VA_ARGS__) == 0)

// As CUDA's runtime does at its first call.
static inline void use_primary_context(void) {
  void *context;
  CUDA(cuInit, (unsigned), 0);
  CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  CUDA(cuCtxSetCurrent, (void *), context);
}
