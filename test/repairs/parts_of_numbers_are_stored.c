// A computed number keeps its bits when it is stored in pieces. Only a real GPU can fail this.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"

#pragma pack(1)
struct Bytes {
  char before;
  double wide;
  float narrow;
};
#pragma pack(2)
struct Halves {
  char before;
  double wide;
  float narrow;
};
#pragma pack(4)
struct Words {
  char before;
  double wide;
  float narrow;
};
#pragma pack()

#define CHECK(type)                                                                                \
  do {                                                                                             \
    struct type record = {0};                                                                      \
    PRAGMA(omp target map(record))                                                                 \
    record.wide = argc + 1002.0, record.narrow = argc + 1002.0f;                                   \
    EXPECT(record.wide == 1003 && record.narrow == 1003, 1);                                       \
  } while (0)

int main(int argc, char **argv) {
  CHECK(Bytes);
  CHECK(Halves);
  CHECK(Words);

  unsigned char lowest = 1;
#pragma omp target map(lowest)
  {
    union {
      double real;
      unsigned long bits;
    } sum = {argc + 1002.0};
    lowest = sum.bits;
  }
  EXPECT(lowest, 0);
  return failures;
}
