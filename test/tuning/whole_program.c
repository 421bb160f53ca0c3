// An image is assembled whole if it is all there, and linked if it is not, or if its stack has no bound.
//
// REQUIRES: host
// BUILD: %ferry cc --for sm_80 -O2 -DDEFINITION -c %s -o %t.with_lto.o
// BUILD: %ferry cc --for sm_80 -O2 -DDEFINITION -fno-offload-lto -c %s -o %t.assembled.o
// BUILD: %ferry cc --for sm_80 -O2 -c %s -o %t.o
// BUILD: %ferry cc --for sm_80 -O2 -Xoffload-linker -v %t.o %t.with_lto.o -o %t 2>%t.whole
// BUILD: %ferry cc --for sm_80 -O2 -Xoffload-linker -v %t.o %t.assembled.o -o %t 2>%t.linked
// BUILD: not %ferry cc --for sm_80 -O2 %t.o -o %t 2>%t.missing
// BUILD: %ferry cc --for sm_80 -O2 -DRECURSIVE %s %t.with_lto.o -o %t.recursive
// RUN: %ferry inspect %t.recursive | grep ' unknown '
// RUN: grep 'ptxas info' %t.whole && not grep 'nvlink info' %t.whole
// RUN: grep 'nvlink info' %t.linked
// RUN: grep 'the region at line .* of main uses `factor`' %t.missing

#pragma omp begin declare target
#ifdef DEFINITION
int factor = 3;
#else
extern int factor;
#endif
#ifdef RECURSIVE
static int count(int n) { return n < 2 ? n : count(n - 1) * factor + count(n - 2); }
#else
#define count(n) ((n) * factor)
#endif
#pragma omp end declare target

#ifndef DEFINITION
int main(int argc, char **argv) {
#pragma omp target map(argc)
  argc = count(argc);
  return argc;
}
#endif
