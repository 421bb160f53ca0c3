// Files of one name in two folders each have a class of their own, and a kernel calls the right one.
//
// BUILD: for n in 1 2; do mkdir -p %t.$n && (echo "#define PART $n"; cat %s) > %t.$n/part.cpp || exit; done
// BUILD: for n in 1 2; do (cd %t.$n && %cxx -w -O1 -c part.cpp) || exit; done
// BUILD: %cxx %s %t.1/part.o %t.2/part.o -o %t
// RUN: %t

template <int Part> int ask();

#ifdef PART
namespace {
#pragma omp declare target
struct Base {
  virtual int get() const { return 0; }
};

struct Own : Base {
  int get() const override { return PART; }
};
#pragma omp end declare target
} // namespace

template <> int ask<PART>() {
  Own own[1];
  Base *volatile hidden = own;
  Base *base = hidden;
  int result = 0;
#pragma omp target map(to : own[0 : 1]) map(result)
  result = base->get();
  return result;
}
#else
int main() { return ask<1>() != 1 || ask<2>() != 2; }
#endif
