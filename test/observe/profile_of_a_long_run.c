// The trace takes no more memory as the run goes on, and that of a run that was killed still opens.
//
// REQUIRES: host
// BUILD: %cc -O1 %s -o %t
// RUN: not --crash env LIBOMPTARGET_PROFILE=%t.json %t
// RUN: echo ] >> %t.json && python3 %S/Inputs/summarise_trace.py %t.json | FileCheck %s
// RUN: rm %t.json

// CHECK: device 0, stream: kernel {{.*}} x{{5[0-9][0-9][0-9][0-9]$}}

#include "../Inputs/expect.h"
#include <signal.h>
#include <sys/resource.h>

static long peak_kib_after(int launches) {
  for (int i = 0; i < launches; i++) {
#pragma omp target
    {
    }
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(void) {
  long early = peak_kib_after(5000), late = peak_kib_after(50000);
  EXPECT(late - early < 512);
  raise(SIGKILL);
}
