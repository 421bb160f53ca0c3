// A program can allocate, then fork, and offload in both processes. A later child can still allocate.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: env FERRY_PAGEABLE_MEMORY=off %t

#include "../Inputs/expect.h"
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma omp requires unified_shared_memory

static void expect_success(void) {
  int status;
  EXPECT(wait(&status) > 0 && status == 0);
}

int main(void) {
  enum { COUNT = 1 << 20 };
  int *large = calloc(COUNT, sizeof *large), *small = calloc(1, sizeof *small);
  large[COUNT - 1] = 5;
  int mine = fork() == 0 ? 1 : 2;
#pragma omp target
  *small = large[COUNT - 1] += mine;
  EXPECT(*small == 5 + mine && large[COUNT - 1] == *small);
  if (mine == 1)
    return 0;
  expect_success();

  if (fork() == 0) {
    char *volatile name = malloc(100);
    execlp(strcpy(name, "true"), name, NULL);
  }
  expect_success();
}
