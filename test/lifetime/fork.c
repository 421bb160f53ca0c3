// A child can offload, or is told why it cannot. Either way the parent goes on unharmed.
//
// BUILD: %cc %s -o %t
// RUN: %t early 2>&1 | FileCheck %s --check-prefixes=WORKS,CHECK --implicit-check-not=omptarget
// RUN: %t quiet 2>&1 | FileCheck %s --check-prefixes=QUIET,CHECK --implicit-check-not=omptarget
// RUN: %t late 2>&1 | FileCheck %s --check-prefixes=%if host || sim %{WORKS%} %else %{DRIVER,NO%},CHECK
// RUN: %t busy 2>&1 | FileCheck %s --check-prefixes=%if host || sim %{THREADS%} %else %{DRIVER%},NO,CHECK
//
// WORKS: child counts {{1|11}}
// QUIET: child does not offload
// WORKS: child's status 0
// QUIET: child's status 0
// DRIVER: error: {{.*}}fork.c:{{.*}} cannot offload, since it was forked after the GPU's driver had
// THREADS: error: {{.*}}fork.c:{{.*}} cannot offload, since it was forked after other threads had
// NO-NEXT: Fork before
// NO: child's status 1
// CHECK: parent is unharmed

#include "../Inputs/expect.h"
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int total;
#pragma omp declare target to(total)

static _Atomic int has_started, must_stop;

static int add(int amount) {
  int seen;
#pragma omp target map(from : seen)
  seen = total += amount;
  return seen;
}

static void *keep_busy(void *unused) {
  for (int cells[64] = {0}; !must_stop; has_started = 1) {
#pragma omp target map(tofrom : cells)
    cells[0]++;
  }
  return NULL;
}

int main(int argc, char **argv) {
  int is_busy = strcmp(argv[1], "busy") == 0, status;
  int before = strcmp(argv[1], "early") == 0 ? 0 : add(10);
  pthread_t thread;
  if (is_busy) {
    pthread_create(&thread, NULL, keep_busy, NULL);
    while (!has_started)
      usleep(1000);
  }

  pid_t child = fork();
  if (child == 0) {
    if (strcmp(argv[1], "quiet") == 0) {
      printf("child does not offload\n");
    } else {
      EXPECT(add(1) == before + 1);
      printf("child counts %d\n", before + 1);
    }
    exit(0);
  }
  EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
  printf("child's status %d\n", WEXITSTATUS(status));

  must_stop = 1;
  if (is_busy)
    pthread_join(thread, NULL);
  EXPECT(add(100) == before + 100);
  printf("parent is unharmed\n");
}
