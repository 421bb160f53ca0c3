// The calls for OpenMP 6.0's `interop`, which clang does not make yet.
//
// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>

enum { TARGETSYNC = 1, DEFAULT_DEVICE = -1, NOWAIT = 2 };
struct Clauses {
  unsigned version, flags;
  int thread;
};

void __tgt_init_all_rtls(void);
omp_interop_t __tgt_interop_get(void *location, int kind, int64_t device, int preference_count,
                                void *preferences, struct Clauses *, void *dependences);
int __tgt_interop_use60(void *location, omp_interop_t, struct Clauses *, void *dependences);
int __tgt_interop_release(void *location, omp_interop_t, struct Clauses *, void *dependences);

static void count(void *calls) { ++*(int *)calls; }

int main(void) {
  struct Clauses waiting = {0}, deferred = {.flags = NOWAIT};
  int calls = 0, code, last = omp_get_num_devices() - 1;
  __tgt_init_all_rtls();
  omp_set_default_device(last);
  omp_interop_t object =
      __tgt_interop_get(NULL, TARGETSYNC, DEFAULT_DEVICE, 0, NULL, &waiting, NULL);
  EXPECT(omp_get_interop_int(object, omp_ipr_device_num, &code) == last && code == omp_irc_success);

  EXPECT(ompx_interop_add_completion_callback(object, count, &calls) == 0);
  EXPECT(__tgt_interop_use60(NULL, object, &waiting, NULL) == 0 && calls == 1);
  EXPECT(ompx_interop_add_completion_callback(object, count, &calls) == 0);
  EXPECT(__tgt_interop_release(NULL, object, &deferred, NULL) == 0);
#pragma omp taskwait
  EXPECT(calls == 2);
}
