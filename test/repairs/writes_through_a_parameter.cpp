// A function that is called once, with a global or a team's variable, still writes to it.
//
// BUILD: %cxx -O2 -DOTHER_FILE -c %s -o %t.o && %cxx -O2 %s %t.o -o %t
// RUN: %t

#pragma omp begin declare target
struct Scaler {
  explicit Scaler(int by);
  virtual int scale(int x) const;
  int by;
};
int scale_one(const Scaler *);
void fill(int *values, int value);

#ifdef OTHER_FILE
Scaler::Scaler(int by) : by(by) {}
int Scaler::scale(int x) const { return x * by; }
int scale_one(const Scaler *scaler) { return scaler->scale(1); }
void fill(int *values, int value) { values[0] = values[1] = value; }
#else
int first[2], second[2];
__attribute__((noinline)) static void fill_here(int *values, int value) { values[1] = value; }
#endif
#pragma omp end declare target

#ifndef OTHER_FILE
#include "../Inputs/expect.h"

int main(int count, char **) {
  int scaled = 0;
#pragma omp target map(scaled)
  {
    Scaler seven(7);
    scaled = scale_one(&seven);
    fill(first, count);
    fill_here(second, count);
  }
#pragma omp target update from(first, second)
  EXPECT(scaled == 7 && first[1] == 1 && second[1] == 1);
}
#endif
