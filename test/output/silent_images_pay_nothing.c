// No thread listens for an image that never calls the host, even if it can stop with a message.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2 && %cc -O2 -DPRINTS %s -o %t.prints
// RUN: %t.O0 | not grep ferry-calls
// RUN: %t.O2 | not grep ferry-calls
// RUN: %t.prints | grep ferry-calls

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
#pragma omp target map(count)
  {
    assert(count == 1);
#ifdef PRINTS
    count = puts("a line") < 0;
#endif
  }
  return system("cat /proc/$PPID/task/*/comm 2>/dev/null || true");
}
