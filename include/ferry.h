// What Ferry's library offers beyond the routines that omp.h declares. The names are LLVM's.

#ifndef FERRY_H
#define FERRY_H

#include <omp.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each gives null on failure. Free memory with the routine of its own kind, on its own device.

// As omp_target_alloc.
void *llvm_omp_target_alloc_device(size_t bytes, int device);
void llvm_omp_target_free_device(void *memory, int device);

// Pinned host memory, which kernels can use at the same address.
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *memory, int device);

// Managed memory, which moves to whichever side uses it.
void *llvm_omp_target_alloc_shared(size_t bytes, int device);
void llvm_omp_target_free_shared(void *memory, int device);

// Pins the program's own memory, and gives its address for kernels.
void *llvm_omp_target_lock_mem(void *start, size_t bytes, int device);
void llvm_omp_target_unlock_mem(void *start, int device);

// Calls `callback` when the next `interop use` or `destroy` has waited for the object's stream.
int ompx_interop_add_completion_callback(omp_interop_t interop, void (*callback)(void *),
                                         void *data);

// Prints what is mapped on each device to standard error.
void ompx_dump_mapping_tables(void);

// NOLINTBEGIN(bugprone-reserved-identifier)

// Replaces the bits of LIBOMPTARGET_INFO.
void __tgt_set_info_flag(uint32_t bits);

// Describes a device on standard error. Gives zero if there is none of that number.
int __tgt_print_device_info(int64_t device);

// NOLINTEND(bugprone-reserved-identifier)

#ifdef __cplusplus
}
#endif

#endif
