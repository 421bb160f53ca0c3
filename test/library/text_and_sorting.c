// <ctype.h>, numbers from text, `qsort` and the rest of <string.h> give a kernel what they give the host.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 -D_FORTIFY_SOURCE=2 %s -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"
#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { TEXTS = 120, BYTES = 40, RESULTS = 48, SORTED = 37 };

static const char *const CHOSEN[] = {"",
                                     " \t-12x",
                                     "+",
                                     "0x",
                                     "0x1Fg",
                                     "077",
                                     "z",
                                     "9223372036854775807",
                                     "9223372036854775808",
                                     "-9223372036854775808",
                                     "-9223372036854775809",
                                     "18446744073709551616",
                                     "-1",
                                     ".",
                                     "5.",
                                     ".5e",
                                     "1e+",
                                     "-0.0",
                                     "1e22",
                                     "1e23",
                                     "0.1e-307",
                                     "1e-400",
                                     "1e999",
                                     "inf",
                                     "-NaN",
                                     "0x1.8p3",
                                     "9007199254740993",
                                     "3.141592653589793238462643",
                                     "16777217",
                                     "1.5.2",
                                     "1e5-3",
                                     "1e0005"};

static int ascending(const void *a, const void *b) { return *(short *)a - *(short *)b; }

static long bits(double number) {
  long result;
  memcpy(&result, &number, sizeof result);
  return result;
}

static void examine(const char *text, int index, long *out) {
  char *end, joined[2 * BYTES] = "<";
#define PARSE(call) (errno = 0, *out++ = call, *out++ = end - text, *out++ = errno)
  PARSE(strtol(text, &end, 10)), PARSE(strtol(text, &end, 0)), PARSE(strtoll(text, &end, 36));
  PARSE(strtoul(text, &end, 16)), PARSE(strtoull(text, &end, 10));
  PARSE(bits(strtod(text, &end))), PARSE(bits(strtof(text, &end)));
  *out++ = atoi(text), *out++ = atol(text), *out++ = bits(atof(text));

  for (int c = index - 1; c < 256; c += TEXTS) {
    int classes[] = {isalnum(c), isalpha(c),  isblank(c),   iscntrl(c),  isdigit(c),
                     isgraph(c), islower(c),  isprint(c),   ispunct(c),  isspace(c),
                     isupper(c), isxdigit(c), (isalpha)(c), (isspace)(c)};
    for (int i = 0; i < sizeof classes / sizeof *classes; i++)
      *out = 2 * *out + !!classes[i];
    out[1] = tolower(c), out[2] = toupper(c), out[3] = (toupper)(c);
    out += 4;
  }
  strncat(strcat(joined, text), text, 3);
  *out++ = strrchr(joined, '1') ? strrchr(joined, '1') - joined : -1;
  *out++ = strstr(joined, "23") ? strstr(joined, "23") - joined : -1;

  short numbers[SORTED], count = index % SORTED, wanted = 7;
  for (int i = 0; i < count; i++)
    numbers[i] = (i * i + index) % 19;
  qsort(numbers, count, sizeof *numbers, ascending);
  for (int i = 0; i < count; i++)
    *out = *out * 3 + numbers[i] & 0xffffffffff;
  out[1] = !bsearch(&wanted, numbers, count, sizeof *numbers, ascending);
}

int main(void) {
  static char texts[TEXTS][BYTES];
  static long there[TEXTS][RESULTS];
  for (int i = 0; i < TEXTS; i++)
    if (i < sizeof CHOSEN / sizeof *CHOSEN)
      strcpy(texts[i], CHOSEN[i]);
    else
      snprintf(texts[i], BYTES, "%.*e", i % 19, (rand() - 1e9) * (i % 2 ? 1e-15 : 1e3));
#pragma omp target teams distribute parallel for map(to : texts) map(there)
  for (int i = 0; i < TEXTS; i++)
    examine(texts[i], i, there[i]);
  for (int i = 0; i < TEXTS; i++) {
    long here[RESULTS] = {0};
    examine(texts[i], i, here);
    for (int k = 0; k < RESULTS; k++)
      EXPECT(there[i][k] == here[k] || !printf("result %d of `%s`\n", k, texts[i]));
  }
}
