// A kernel's output, and what its calls return, are the host's byte for byte.
//
// BUILD: %cc -w -O0 %s -o %t.O0 && %cc -w -O2 %s -o %t.O2 && %cc -w -O2 -D_FORTIFY_SOURCE=2 %s -o %t.checked
// BUILD: %if nvptx && !sim %{ %cc -w -O2 -fno-offload-lto %s -o %t.apart %}
// RUN: same() { for side in 0 1; do $1 $side %t.file$side >%t.out$side 2>%t.err$side || return; done; \
// RUN:   diff %t.out0 %t.out1 && diff %t.err0 %t.err1 && diff %t.file0 %t.file1; }
// RUN: same %t.O0 && same %t.O2 && same %t.checked %if nvptx && !sim %{ && same %t.apart %}
// RUN: grep -x '5000000000 -3 -4 7' %t.out1 && grep -x 'to stderr 7' %t.err1 && grep -x 'to a file 7' %t.file1

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int complain(const char *format, ...) {
  va_list list;
  va_start(list, format);
  int length = vfprintf(stderr, format, list);
  va_end(list);
  return length;
}

static void conversions(int seven) {
  printf("%zu %td %jd %d\n", (size_t)5000000000, (ptrdiff_t)-3, (intmax_t)-4, seven);
  printf("[%d] [%4i] [%-4d] [%+05d] [%#x] [%o] [%u] [%'d]\n", -7, 42, 42, 42, 255, 15, -1, 12345);
  printf("[%hhd] [%hu] [%ld] [%d] [%llx]\n", 300, 70000, LONG_MIN, 2, -1ll);
  printf("[%f] [%6.2f] [%e] [%g] [%a] [%.40f]\n", 1.5f, 3.14159, 1e10, 1e-4, .1, .1);
  printf("[%f] [%G] [%f] [%.0f]\n", INFINITY, -INFINITY, -0., 1e300);
  printf("[%c] [%s] [%.2s] [%6s] [%s] [100%%] [%p]\n", 'x', "text", "text", "text", "", NULL);
  printf("[%*d] [%-*.*f] [%.*s] [%ls] [%lc]\n", 5, 1, 9, 2, 2.5, 3, "abcdef", L"wide", L'w');
  printf("%3$s %1$*2$d %4$.1f %3$s\n", 1, seven, "third", 4.25);
  printf("%c|\n", 0);
}

static void streams(int seven, FILE *file) {
  int results[] = {
      printf("%d\n", seven), puts("line") >= 0,    fputs("part", stdout) >= 0,
      putchar('!'),          fputc(0x10a, stdout), fwrite("a\0bc\n\n", 2, 3, stdout),
      fflush(stdout),        fflush(NULL),         complain("%s %.1f\n", "listed", 1.)};
  for (int i = 0; i < sizeof results / sizeof *results; i++)
    printf("%d\n", results[i]);
  fprintf(stderr, "to stderr %d\n", seven);
  fprintf(file, "to a file %d\n", seven);
  fputs("more\n", file);
  fwrite("", 1, 0, file);
}

static void buffers(int seven) {
  char small[8], large[5000];
  printf("%d", snprintf(small, sizeof small, "%s%d", "cut short ", seven));
  printf(" %s %d\n", small, snprintf(NULL, 0, "%05d", seven));
  int length = sprintf(large, "%4500d%s", seven, small);
  printf("%d %zu %s\n", length, strlen(large), large);
#ifndef _FORTIFY_SOURCE
  int first = -1;
  signed char second[2] = {-1, -1};
  printf("%d%n and%hhn %d\n", 1000 * seven, &first, second, seven);
  printf("%d %d %d\n", first, second[0], second[1]);
#endif
}

int main(int count, char **arguments) {
  FILE *file = fopen(arguments[2], "w");
  puts("before");
#pragma omp target if (atoi(arguments[1]))
  {
    conversions(count + 4);
    streams(count + 4, file);
    buffers(count + 4);
  }
  puts("after");
  fputs("from the host\n", file);
  fclose(file);
}
