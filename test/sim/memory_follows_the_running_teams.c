// A stack for every thread of this grid would take over 10 GB.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 100000 teams, in under 500 MB

#include <omp.h>
#include <stdio.h>
#include <sys/resource.h>

int main(void) {
  int teams = 0;
#pragma omp target teams num_teams(100000) thread_limit(32) map(teams)
#pragma omp parallel
  {
#pragma omp barrier
    if (omp_get_thread_num() == 0) {
#pragma omp atomic
      teams++;
    }
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%d teams, in %s 500 MB\n", teams, usage.ru_maxrss < 488000 ? "under" : "over");
}
