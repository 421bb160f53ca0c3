// clang's lines for the end of `target data` are mended, where LLVM would warn and drop the file's.
//
// REQUIRES: host
// RUN: %cc -O2 %s -o %t 2>&1 | count 0
// RUN: %t
// RUN: llvm-dwarfdump --debug-line %t | grep lines_after_a_target_task.c

int main(void) {
  int steps = 0;
#pragma omp target data map(steps)
  while (1) {
#pragma omp target depend(out : steps) map(steps)
    steps++;
    break;
  }
  return steps != 1;
}
