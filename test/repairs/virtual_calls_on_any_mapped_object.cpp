// A virtual call works however its object was mapped, also if another file defines the class's table.
//
// BUILD: cp %s %t.other.cpp
// BUILD: for o in O0 O2; do %cxx -$o -DOTHER_FILE -c %t.other.cpp -o %t.other.o \
// BUILD:   && %cxx -$o -Wno-openmp-mapping %s %t.other.o -o %t.$o || exit; done
// RUN: %t.O0
// RUN: %t.O2

#pragma omp begin declare target
extern int side;
struct Shape {
  virtual ~Shape() = default;
  virtual int corners() const = 0;
};
template <int N> struct Polygon : Shape {
  int corners() const override { return N + side; }
};
struct Star : Shape {
  int corners() const override;
};
#pragma omp end declare target

Shape *make_private_shape();

#ifdef OTHER_FILE
#pragma omp begin declare target
int side = 0;
int Star::corners() const { return 10 + side; }
namespace {
struct Private : Shape {
  int corners() const override { return 20 + side; }
};
} // namespace
#pragma omp end declare target

Shape *make_private_shape() { return new Private; }
#else
#include "../device/expect.h"
#include <iostream>

#pragma omp begin declare target
namespace {
struct Private : Shape {
  int corners() const override { return 30 + side; }
};
} // namespace
#pragma omp end declare target

// No device could have this one's table.
struct Printed : Shape {
  int corners() const override { return std::cout.good(); }
};

static int corners_on_device(Shape *shape) {
  int corners;
#pragma omp target map(from : corners)
  corners = shape->corners();
  return corners;
}

int main() {
  side = 1000;
  Polygon<3> array[2];
  auto *on_heap = new Polygon<4>[2];
  struct {
    int before;
    Polygon<5> member;
  } holder;
  Shape *others[] = {new Star, make_private_shape(), new Private};
  char *bytes = reinterpret_cast<char *>(others[0]);
  Shape *first = others[1], *second = others[2];
#pragma omp target data map(to : array, on_heap[0 : 2], holder, bytes[0 : sizeof(Star)])           \
    map(to : first[0 : 1], *second)
  {
    EXPECT(corners_on_device(&array[1]), 3);
    EXPECT(corners_on_device(&on_heap[1]), 4);
    EXPECT(corners_on_device(&holder.member), 5);
    for (int i = 0; i < 3; i++)
      EXPECT(corners_on_device(others[i]), 10 * (i + 1));
  }
  EXPECT(static_cast<const Shape &>(Printed()).corners(), 1);
  return failures;
}
#endif
