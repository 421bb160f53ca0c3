// Stands in for Nsight: NVTX opens this library and lets it fill a table of functions.

#include <stdio.h>

enum { CALLBACKS = 1, CORE = 1, PUSH_TEXT = 9, POP = 11 };

typedef void (*Function)(void);
struct Callbacks {
  size_t bytes;
  int (*get_table)(int module, Function ***table, unsigned *length);
};

static int depth;

static int push(const char *name) {
  printf("push %s\n", name);
  return depth++;
}

static int pop(void) {
  printf("pop to %d\n", --depth);
  return depth;
}

int InitializeInjectionNvtx2(const struct Callbacks *(*exported)(unsigned)) {
  Function **table;
  unsigned length;
  if (!exported(CALLBACKS)->get_table(CORE, &table, &length) || length <= POP)
    return 0;
  *table[PUSH_TEXT] = (Function)push;
  *table[POP] = (Function)pop;
  return 1;
}
