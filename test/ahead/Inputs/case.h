// Runs the statements twice, so that the second time sets nothing up, and marks that for calls.sh.

#include "../../Inputs/expect.h"

#define CASE(name, ...)                                                                            \
  for (int is_shown = 0; is_shown < 2; is_shown++) {                                               \
    fprintf(stderr, "%s", is_shown ? "case " #name "\n" : "");                                     \
    __VA_ARGS__;                                                                                   \
    fprintf(stderr, "%s", is_shown ? "end\n" : "");                                                \
  }
