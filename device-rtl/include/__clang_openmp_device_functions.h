// clang puts its header of this name before every file. For AMD's GPUs it includes <stdint.h>, and
// the C library then ignores a `#define _GNU_SOURCE` or `_POSIX_C_SOURCE` on the file's first line.

#pragma clang system_header

#pragma push_macro("__CLANG_STDINT_H")
#ifdef __AMDGCN__
#define __CLANG_STDINT_H
#endif
#include_next <__clang_openmp_device_functions.h>
#pragma pop_macro("__CLANG_STDINT_H")
