// Nothing here is a mistake, although each part looks like one to a checker that knows only bytes.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: %ferry run --check %t until-a-signal

// CHECK: omptarget check: 0 errors, 0 likely errors

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

struct Particle {
  char kind;
  double mass;
  int cell;
};

struct Histogram {
  double bins[100];
  int used;
};

static void leave(int signal) { exit(signal != SIGALRM); }

int main(int count, char **arguments) {
  struct Particle particles[50];
#pragma omp target teams distribute parallel for map(from : particles[0 : 50])
  for (int i = 0; i < 50; i++)
    particles[i].kind = 1, particles[i].mass = i, particles[i].cell = i;

  struct Histogram histogram;
#pragma omp target teams distribute parallel for map(from : histogram)
  for (int i = 0; i < 100; i++) {
    histogram.bins[i] = i;
    if (i == 0)
      histogram.used = 100;
  }

  unsigned char levels[256][32];
#pragma omp target teams distribute parallel for map(from : levels)
  for (int level = 0; level < 256; level++)
    for (int i = 0; i < 32; i++)
      levels[level][i] = level;

  if (count == 1)
    return 0;

  // The signal most likely comes while the checker is at work.
  signal(SIGALRM, leave);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
  static char block[1 << 20];
#pragma omp target enter data map(to : block)
  for (;;) {
    block[0]++;
#pragma omp target update to(block)
  }
}
