// Compares a result on the host. A test's `main` ends with `return failures;`.

#include <stdio.h>

static int failures;

// A value that the compiler does not know.
#define VARIABLE(value) ((value) + 0 * failures)

static void expect(double actual, double expected, const char *what, int line) {
  if (actual != expected && failures < 20) {
    printf("line %d: %s is %.17g, not %.17g\n", line, what, actual, expected);
    failures++;
  }
}

#define EXPECT(actual, expected) expect(actual, expected, #actual, __LINE__)
#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
