// BUILD: %cxx -fopenmp-version=52 %s -o %t
// RUN: %t | FileCheck %s

#include "../Inputs/expect.h"

int entered = 1, linked[4] = {1, 2, 3, 4}, *pointer;
#pragma omp declare target enter(entered, pointer) link(linked)

#pragma omp begin declare target
struct Counter {
  int value;
  Counter() : value(omp_is_initial_device() ? 100 : 200) {}
  ~Counter() { printf("destroyed %d\n", value); }
};
Counter counter;

int sum_of_linked() { return linked[0] + linked[3]; }
#pragma omp end declare target

int main() {
  int seen, data[2] = {5, 6};

  // A global is always present, so only an update or `always` moves it.
  entered = 2;
#pragma omp target map(tofrom : entered) map(from : seen)
  seen = entered++;
  EXPECT(seen == 1 && entered == 2 && PRESENT(&entered));
  entered = 10;
#pragma omp target update to(entered)
#pragma omp target exit data map(delete : entered)
#pragma omp target map(always, from : entered)
  entered++;
  EXPECT(entered == 11);

  EXPECT(!PRESENT(linked));
  linked[0] = 10;
#pragma omp target map(to : linked) map(from : seen)
  seen = sum_of_linked();
  EXPECT(seen == 14 && !PRESENT(linked));

  pointer = data;
#pragma omp target enter data map(to : pointer[0 : 2])
#pragma omp target
  pointer[0] += pointer[1];
#pragma omp target exit data map(from : pointer[0 : 2])
  EXPECT(data[0] == 11 && pointer == data);

#pragma omp target map(from : seen)
  seen = counter.value++;
  EXPECT(seen == 200 && counter.value == 100);
  // CHECK-DAG: destroyed 100
  // CHECK-DAG: destroyed 201
}
