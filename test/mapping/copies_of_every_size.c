// Small copies are gathered, middling ones go as they are, and large ones are split over threads.
// No size may lose a byte, or touch one beside it.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

static unsigned char pattern(size_t index, int round) { return index * 2654435761u >> 13 ^ round; }

int main(void) {
  enum { MOST = 48 << 20 };
  const size_t sizes[] = {1, 7, 4096, 32769, 131072, 131073, 600001, 5000003, MOST - 9, 4194309};
  unsigned char *bytes = malloc(MOST);
#pragma omp target data map(alloc : bytes[0 : MOST])
  for (int round = 0; round < sizeof sizes / sizeof *sizes; round++) {
    size_t size = sizes[round], first = round % 4 + 1, wrong = 0;
    for (size_t i = 0; i <= first + size; i++)
      bytes[i] = pattern(i, round);
#pragma omp target update to(bytes[first : size])
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (size_t i = first; i < first + size; i += 1021) {
      wrong += bytes[i] != pattern(i, round);
      bytes[i] ^= 1;
    }
    for (size_t i = first; i < first + size; i++)
      bytes[i] = 0;
#pragma omp target update from(bytes[first : size])
    for (size_t i = 0; i <= first + size; i++) {
      int was_flipped = i >= first && i < first + size && (i - first) % 1021 == 0;
      wrong += bytes[i] != (pattern(i, round) ^ was_flipped);
    }
    EXPECT(wrong == 0);
  }

  // More small pieces in one construct than a staging buffer holds.
  static int a[30000], b[30000], c[30000], d[30000], e[30000], f[30000], gap[3], g[5];
  a[29999] = 1, b[0] = 2, c[1] = 3, d[2] = 4, e[3] = 5, f[29999] = 6, gap[1] = 7, g[4] = 8;
#pragma omp target map(tofrom : a, b, c, d, e, f, g) map(to : gap)
  {
    g[0] = a[29999]++ + b[0]++ + c[1]++ + d[2]++ + e[3]++ + f[29999]++ + gap[1]++ + g[4];
  }
  EXPECT(g[0] == 36 && a[29999] == 2 && c[1] == 4 && f[29999] == 7 && gap[1] == 7);
}
