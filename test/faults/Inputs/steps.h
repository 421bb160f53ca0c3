// For the programs that fail_each_call.py runs.

#include "../../Inputs/expect.h"

static void step(const char *name) {
  printf("step %s\n", name);
  fprintf(stderr, "step %s\n", name);
}
