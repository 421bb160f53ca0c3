// `target update` reaches C++'s kinds of variable that have no name outside the file or library.
//
// BUILD: %cxx -O2 -g %s -o %t
// BUILD: %cxx -O0 -fvisibility=hidden %s -o %t.hidden
// RUN: %t
// RUN: %t.hidden
// BUILD: not %cxx -DREFUSED -c %s -o %t.o 2>&1 | FileCheck %s

#include "../Inputs/expect.h"

#pragma omp begin declare target
namespace {
int unnamed = 1;
}

namespace space {
static int inner = 1;
}

struct Counter {
  static int member;
  static void send() {
#pragma omp target update to(member)
  }
};
int Counter::member = 1;

int next() {
  return [] {
    static int calls = 7;
    return ++calls;
  }();
}
#pragma omp end declare target

template <int Value> int afterUpdate() {
  unnamed = space::inner = Counter::member = Value;
#pragma omp target update to(unnamed, space::inner)
  Counter::send();
#pragma omp target
  unnamed += space::inner + Counter::member;
#pragma omp target update from(unnamed)
  return unnamed;
}

#ifdef REFUSED
template <class Number> Number count() {
  static Number calls = 1;
  // CHECK: [[@LINE+1]]:{{.*}} the device would not get `calls`: declare it outside the function
#pragma omp declare target(calls)
  return calls;
}
#endif

int main() {
  EXPECT(afterUpdate<5>() == 15 && afterUpdate<7>() == 21);
  int first;
#pragma omp target map(from : first)
  first = next();
  EXPECT(first == 8);
}
