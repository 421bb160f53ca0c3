// Results that never come back, and bytes that come back although they are no results.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %ferry run --check %t wrong 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --check-prefix=TWIN --implicit-check-not=omptarget

// TWIN: omptarget check: 0 errors, 0 likely errors, 0 pieces of advice

static void drop(int is_right) {
  int totals[8] = {0}, last;
#pragma omp target data map(to : totals)
  {
#pragma omp target
    // CHECK: omptarget likely error: {{.*}}lost_results.c:[[@LINE-1]]: what the kernel wrote to totals was dropped unread
    // CHECK: The first change is at byte 12.
    totals[3] += 5;
#pragma omp target update from(totals) if (is_right)
  }

  // What a later kernel could read is not dropped.
#pragma omp target data map(to : totals)
  {
#pragma omp target
    totals[3] += 5;
#pragma omp target map(from : last)
    last = totals[3];
  }
  (void)last;
}

static void overwrite(int is_right) {
  float samples[100] = {0};
#pragma omp target teams distribute parallel for map(from : samples)
  // CHECK: omptarget likely error: {{.*}}lost_results.c:[[@LINE-1]]: 4 B of samples was copied over the host's, but the device never wrote it
  // CHECK-NEXT: The first such byte is number 396.
  for (int i = 0; i < 99 + is_right; i++)
    samples[i] = i;

  int found = 0;
#pragma omp target map(from : found)
  // CHECK: omptarget likely error: {{.*}}lost_results.c:[[@LINE-1]]: all of found was copied over the host's
  if (is_right)
    found = 1;
  (void)found;
}

static void forget(int is_right) {
  static double table[1000];
#pragma omp target enter data map(alloc : table)
  // CHECK: omptarget advice: {{.*}}lost_results.c:[[@LINE-1]]: data is still mapped at exit
  // CHECK-NEXT: table: 7.8 KiB in 1 mapping
#pragma omp target exit data map(delete : table) if (is_right)
}

int main(int count, char **arguments) {
  drop(count == 1);
  overwrite(count == 1);
  forget(count == 1);
  // CHECK: omptarget check: 0 errors, 3 likely errors, 1 piece of advice
}
