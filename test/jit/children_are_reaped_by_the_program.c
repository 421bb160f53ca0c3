// An image is compiled in a program that takes its children's exit status, or ignores it.
//
// REQUIRES: sim
// BUILD: %cc %s -o %t
// RUN: FERRY_CACHE_SIZE=0 %t && FERRY_CACHE_SIZE=0 %t reap

#include "../Inputs/expect.h"
#include <signal.h>
#include <sys/wait.h>

static void reap(int number) {
  while (waitpid(-1, NULL, WNOHANG) > 0)
    ;
}

int main(int argc, char **argv) {
  signal(SIGCHLD, argc > 1 ? reap : SIG_IGN);
  int is_host = 1;
#pragma omp target map(from : is_host)
  is_host = omp_is_initial_device();
  EXPECT(!is_host);
}
