// Like files each have a class of their own, and a kernel calls the right one.
//
// Two files of one name:
// BUILD: for n in 1 2; do mkdir -p %t.$n && (echo "#define PART $n"; cat %s) > %t.$n/part.cpp || exit; done
// BUILD: for n in 1 2; do (cd %t.$n && %cxx -w -O1 -c part.cpp) || exit; done
// BUILD: %cxx -w %s %t.1/part.o %t.2/part.o -o %t
// RUN: %t
//
// One file that is compiled twice:
// BUILD: for n in 1 2; do %cxx -w -O1 -c %s -DPART=$n -o %t.$n.o || exit; done
// BUILD: %cxx -w %s %t.1.o %t.2.o -o %t.twice
// RUN: %t.twice

#pragma omp declare target
struct Base {
  virtual int get() const { return 0; }
};
#pragma omp end declare target

template <int Part> Base *make();

#ifdef PART
namespace {
#pragma omp declare target
struct Own : Base {
  int get() const override { return PART; }
};
#pragma omp end declare target
} // namespace

template <> Base *make<PART>() {
  static Own own;
  return &own;
}
#else
static int ask(Base *base) {
  int result = 0;
#pragma omp target map(to : base[0 : 1]) map(result)
  result = base->get();
  return result;
}

int main() { return ask(make<1>()) != 1 || ask(make<2>()) != 2; }
#endif
