// The GPU's grid and warps, for `target teams ompx_bare` kernels and for any other.
//
// The names are those of LLVM's header. These functions exist only on a GPU: the host's version of
// a region may name them, and stops if it calls one.

#ifndef FERRY_OMPX_H
#define FERRY_OMPX_H

#include <stdint.h>

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define OMPX_DEVICE_ONLY(declaration) declaration;
#else
#define OMPX_DEVICE_ONLY(declaration)                                                              \
  static inline declaration { __builtin_trap(); }
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum { ompx_dim_x, ompx_dim_y, ompx_dim_z };

// Every barrier orders the block's memory, whichever of these it is given.
enum {
  ompx_relaxed = __ATOMIC_RELAXED,
  ompx_acquire = __ATOMIC_ACQUIRE,
  ompx_aquire = ompx_acquire, // LLVM's spelling
  ompx_release = __ATOMIC_RELEASE,
  ompx_acq_rel = __ATOMIC_ACQ_REL,
  ompx_seq_cst = __ATOMIC_SEQ_CST,
};

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused-parameter"

// Along one dimension: the thread in its block, the block's size, the block in
// the grid, and the grid's size. Each also has `_x`, `_y` and `_z` forms.
OMPX_DEVICE_ONLY(int ompx_thread_id(int dimension))
OMPX_DEVICE_ONLY(int ompx_block_dim(int dimension))
OMPX_DEVICE_ONLY(int ompx_block_id(int dimension))
OMPX_DEVICE_ONLY(int ompx_grid_dim(int dimension))

OMPX_DEVICE_ONLY(int ompx_warp_size(void))

// All of the block's threads must reach the same call.
OMPX_DEVICE_ONLY(void ompx_sync_block(int ordering))
OMPX_DEVICE_ONLY(void ompx_sync_block_acq_rel(void))
// They may wait at different calls.
OMPX_DEVICE_ONLY(void ompx_sync_block_divergent(int ordering))

// A bit for each of `lanes` whose `vote` is not zero.
OMPX_DEVICE_ONLY(uint64_t ompx_ballot_sync(uint64_t lanes, int vote))

// The `value` of the lane `distance` above, within groups of `width` lanes.
#define OMPX_SHUFFLE(type, suffix)                                                                 \
  OMPX_DEVICE_ONLY(                                                                                \
      type ompx_shfl_down_sync_##suffix(uint64_t lanes, type value, unsigned distance, int width))
OMPX_SHUFFLE(int, i)
OMPX_SHUFFLE(long, l)
OMPX_SHUFFLE(float, f)
OMPX_SHUFFLE(double, d)
#undef OMPX_SHUFFLE

#pragma clang diagnostic pop

#define OMPX_AXES(prefix, name)                                                                    \
  static inline int prefix##name##_x(void) { return ompx_##name(ompx_dim_x); }                     \
  static inline int prefix##name##_y(void) { return ompx_##name(ompx_dim_y); }                     \
  static inline int prefix##name##_z(void) { return ompx_##name(ompx_dim_z); }
OMPX_AXES(ompx_, thread_id)
OMPX_AXES(ompx_, block_dim)
OMPX_AXES(ompx_, block_id)
OMPX_AXES(ompx_, grid_dim)

#ifdef __cplusplus
}

namespace ompx {

enum { dim_x, dim_y, dim_z };

enum {
  relaxed = ompx_relaxed,
  acquire = ompx_acquire,
  release = ompx_release,
  acq_rel = ompx_acq_rel,
  seq_cst = ompx_seq_cst,
  aquire = acquire, // LLVM's spellings
  acc_rel = acq_rel,
};

#define OMPX_GRID(name)                                                                            \
  static inline int name(int dimension) { return ompx_##name(dimension); }                         \
  OMPX_AXES(, name)
OMPX_GRID(thread_id)
OMPX_GRID(block_dim)
OMPX_GRID(block_id)
OMPX_GRID(grid_dim)
#undef OMPX_GRID

static inline int warp_size() { return ompx_warp_size(); }

static inline void sync_block(int ordering = acq_rel) { ompx_sync_block(ordering); }

static inline void sync_block_divergent(int ordering = acq_rel) {
  ompx_sync_block_divergent(ordering);
}

static inline uint64_t ballot_sync(uint64_t lanes, int vote) {
  return ompx_ballot_sync(lanes, vote);
}

#define OMPX_SHUFFLE(type, suffix)                                                                 \
  static inline type shfl_down_sync(uint64_t lanes, type value, unsigned distance,                 \
                                    int width = warp_size()) {                                     \
    return ompx_shfl_down_sync_##suffix(lanes, value, distance, width);                            \
  }
OMPX_SHUFFLE(int, i)
OMPX_SHUFFLE(long, l)
OMPX_SHUFFLE(float, f)
OMPX_SHUFFLE(double, d)
#undef OMPX_SHUFFLE

} // namespace ompx
#endif

#undef OMPX_AXES
#undef OMPX_DEVICE_ONLY

#endif
