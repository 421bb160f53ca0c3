// The image for the suite that every plugin passes, in plugins/api/suite.
//
// BUILD: %bare_image %s -o %t
// RUN: %plugin_suite %device %t | FileCheck %s
// CHECK: passed, 0 failed

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define KERNEL __attribute__((device_kernel))
#else
#define KERNEL
#endif

typedef unsigned long Word;

Word starts_at_seven = 7;
volatile Word set_by_constructor;

__attribute__((constructor)) static void construct(void) { set_by_constructor = 42; }

KERNEL void record_nine(Word *seen, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h,
                        Word i) {
  Word all[] = {a, b, c, d, e, f, g, h, i};
  for (int index = 0; index < 9; index++)
    seen[index] = all[index];
}

KERNEL void count_threads(Word *count) { __atomic_fetch_add(count, 1, __ATOMIC_RELAXED); }

KERNEL void wait_for_flag(volatile Word *flag) {
  while (!*flag)
    ;
}
