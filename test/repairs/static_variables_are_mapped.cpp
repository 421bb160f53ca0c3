// `target update` reaches C++'s kinds of variable that have no name outside the file or library.
//
// BUILD: %cxx -O2 -g %s -o %t
// BUILD: %cxx -O0 -fvisibility=hidden %s -o %t.hidden
// RUN: %t
// RUN: %t.hidden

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

int main() { EXPECT(afterUpdate<5>() == 15 && afterUpdate<7>() == 21); }
