// Threads keep their parts of a reduction only if the teams reduce alike, and a remark says which.
//
// REQUIRES: host
// BUILD: %ferry cc --for sim -O2 -Rpass=ferry -Rpass-missed=ferry -c %s -o %t.o 2>%t.remarks
// RUN: grep -v 'flat loop' %t.remarks | FileCheck %s --implicit-check-not=remark:

int reduce(int n) {
  int a = 0, b = 0;
  // CHECK: reductions.c:[[@LINE+1]]:{{.*}} remark: each thread keeps its part
#pragma omp target teams distribute parallel for reduction(+ : a, b)
  for (int i = 0; i < n; i++)
    a += i, b++;

#pragma omp target teams reduction(max : a)
  // CHECK: reductions.c:[[@LINE+1]]:{{.*}} remark: {{.*}} `teams` has other operators
#pragma omp distribute parallel for reduction(+ : a)
  for (int i = 0; i < n; i++)
    a += i;

#pragma omp target teams num_teams(1) reduction(+ : a) map(b)
  // CHECK: reductions.c:[[@LINE+1]]:{{.*}} remark: {{.*}} `teams` has other variables
#pragma omp distribute parallel for reduction(+ : b)
  for (int i = 0; i < n; i++)
    b += i;
  return a + b;
}
