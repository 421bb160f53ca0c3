// A region can use a constructor or destructor that is defined outside its class.
//
// BUILD: %cxx -O0 %s -o %t.O0 && %cxx -O2 %s -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"

namespace shapes {

struct Tally {
  int *total;
  explicit Tally(int *total);
  template <class Number> Tally(int *total, Number more);
  ~Tally();
};

Tally::Tally(int *total) : total(total) { *total += 1; }
template <class Number> Tally::Tally(int *total, Number more) : total(total) { *total += more; }
inline Tally::~Tally() { *total += 100; }

} // namespace shapes

int main() {
  int total = 0;
#pragma omp target map(total)
  {
    shapes::Tally one(&total), ten(&total, 10);
  }
  EXPECT(total == 211);
}
