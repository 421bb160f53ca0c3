// Far more lines than the ring holds all arrive, each in one piece and each thread's in order, in
// bounded memory. So does one call that is larger than the ring.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: env %t %if sim %{ 100000 4 %} %else %{ 1000000 1000 %} %t.lines

#include "../Inputs/expect.h"
#include <string.h>
#include <sys/resource.h>

enum { EACH = 10, LONG_BYTES = 3 << 20 };

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static int teams;

static void print(FILE *file, int threads, int lines) {
#pragma omp target teams distribute parallel for num_teams(teams)
  for (int thread = 0; thread < threads; thread++)
    for (int line = 0; line < lines; line++)
      fprintf(file, "thread %d, line %d, %s\n", thread, line, "and then some words");
}

int main(int count, char **arguments) {
  int threads = atoi(arguments[1]) / EACH, *seen = calloc(threads, sizeof *seen);
  teams = atoi(arguments[2]);
  FILE *file = fopen(arguments[3], "w+");
  print(fopen("/dev/null", "w"), threads, 1);
  long before = peak_kib();
  print(file, threads, EACH);
  EXPECT(peak_kib() - before < 4 << 10);

  char *text = malloc(LONG_BYTES + 1), words[64];
  for (int i = 0; i < LONG_BYTES; i++)
    text[i] = 'a' + i % 23;
#pragma omp target map(to : text[0 : LONG_BYTES])
  fwrite(text, 1, LONG_BYTES, file);

  rewind(file);
  for (int i = 0, thread, line; i < threads * EACH; i++) {
    EXPECT(fscanf(file, "thread %d, line %d, %63[^\n]\n", &thread, &line, words) == 3);
    EXPECT(seen[thread]++ == line && strcmp(words, "and then some words") == 0);
  }
  char *back = malloc(LONG_BYTES + 1);
  EXPECT(fread(back, 1, LONG_BYTES + 1, file) == LONG_BYTES && !memcmp(back, text, LONG_BYTES));
}
