// Many threads of several kernels wait for the host at once. A region's output is there when it ends.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
#pragma omp parallel num_threads(3)
  for (int round = 0; round < 3; round++) {
    FILE *file = tmpfile();
    int right = 0, count = 300;
#pragma omp target teams distribute parallel for reduction(+ : right)
    for (int i = 0; i < count; i++) {
      char text[16];
      right += snprintf(text, sizeof text, "%05d", i) == 5 && strtol(text, NULL, 10) == i;
      fputs(text, file);
    }
    EXPECT(right == count && ftell(file) == 5 * count);
    fclose(file);
  }
}
