// Data that the program cannot write is `tofrom` by default, and only goes to the device.
//
// BUILD: mkdir -p %t.dir && clang -O2 -fPIC -shared -DLIBRARY %s -o %t.dir/libtable.so
// BUILD: %cc -O2 %s -L%t.dir -ltable -o %t
// RUN: env LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH %t

#ifdef LIBRARY
const int *table_of_library(void) {
  static const int table[2] = {100, 200};
  return table;
}
#else
#include "../Inputs/expect.h"

const int *table_of_library(void);

static const double weights[3] = {1, 2, 3};
// The dynamic linker fills it in, and then protects it.
static const struct {
  const char *name;
  int number;
} named[2] = {{"ten", 10}, {"twenty", 20}};
static int written[2];

int main(void) {
  const int *table = table_of_library();
  const char *text = "ab";
#pragma omp target teams distribute parallel for map(table[0 : 2]) map(always, tofrom : text[0 : 2])
  for (int i = 0; i < 2; i++)
    written[i] = weights[i] + named[i].number + table[i] + (text[i] - 'a');
  EXPECT(written[0] == 111 && written[1] == 223);
}
#endif
