// A kernel can use smart pointers and `std::string`.
//
// REQUIRES: gpu
// BUILD: %cxx -O0 %s -o %t.O0 && %cxx -O2 %s -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"
#include <memory>
#include <string>

struct Counted {
  int *alive;
  explicit Counted(int *alive) : alive(alive) { ++*alive; }
  ~Counted() { --*alive; }
};

static bool works(int number) {
  int alive = 0;
  std::weak_ptr<Counted> watcher;
  {
    auto first = std::make_shared<Counted>(&alive);
    std::shared_ptr<Counted> second = first, other(new Counted(&alive));
    watcher = first;
    first.reset();
    if (alive != 2 || second.use_count() != 1 || watcher.lock() != second)
      return false;
  }
  std::string text = "a name that is too long to fit in place, number ";
  text += std::to_string(number);
  return alive == 0 && watcher.expired() &&
         text.substr(text.rfind(' ') + 1) == std::to_string(number);
}

int main() {
  int right = 0;
#pragma omp target teams distribute parallel for reduction(+ : right)
  for (int i = 0; i < 100; i++)
    right += works(i);
  EXPECT(right == 100);
}
