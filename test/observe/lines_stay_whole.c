// Threads' lines do not interleave, carry the MPI rank, and cannot steer the terminal.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 LIBOMPTARGET_INFO=1 %t 2> %t.log
// RUN: test "$(wc -l < %t.log)" = 3200
// RUN: sort %t.log | uniq -c | FileCheck %s --match-full-lines
// RUN: paste - - < %t.log | sort -u | wc -l | grep -x 1

// CHECK: 1600 [rank 3] omptarget device 0 info: Entering OpenMP kernel at {{.*}}red\u{1b}[31m.c:3 with 1 arguments:
// CHECK-NEXT: 1600 [rank 3] omptarget device 0 info: tofrom(own)[4]

static void count(void) {
#line 1 "red\033[31m.c"
  for (int i = 0, own = 0; i < 200; i++) {

#pragma omp target map(own)
    own++;
  }
}

int main(void) {
#pragma omp parallel num_threads(8)
  count();
}
