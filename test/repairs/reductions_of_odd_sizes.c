// Reductions of values whose size is no multiple of a word, or that are aligned to less than one.
//
// BUILD: %cc -O0 -Wno-atomic-alignment %s -o %t.O0 && %cc -O2 -Wno-atomic-alignment %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"

struct bytes {
  unsigned char at[15];
};
static void merge(struct bytes *all, const struct bytes *part) {
  for (int i = 0; i < COUNT(all->at); i++)
    all->at[i] += part->at[i];
}
#pragma omp declare reduction(merge : struct bytes : merge(&omp_out, &omp_in))                     \
    initializer(omp_priv = {{0}})

int main(void) {
  char small = 0;
  short shorts[3] = {0};
  float _Complex z = 0;
  struct bytes bytes = {{0}};
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : small, shorts, z)      \
    reduction(merge : bytes)
  for (int i = 0; i < 600; i++) {
    small += i % 6 == 0, shorts[i % 3] += i % 3 + 1, bytes.at[i % 15] += i % 15 / 3;
    __real__ z += 1, __imag__ z += 2;
  }
  EXPECT(small, 100);
  EXPECT(__real__ z + __imag__ z, 1800);
  for (int i = 0; i < 3; i++)
    EXPECT(shorts[i], 200 * (i + 1));
  for (int i = 0; i < 15; i++)
    EXPECT(bytes.at[i], 40 * (i / 3));
  return failures;
}
