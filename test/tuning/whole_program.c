// An image is assembled whole if it is all there, and linked if it is not.
//
// REQUIRES: host
// BUILD: %ferry cc --for sm_80 -O2 -DDEFINITION -c %s -o %t.with_lto.o
// BUILD: %ferry cc --for sm_80 -O2 -DDEFINITION -fno-offload-lto -c %s -o %t.assembled.o
// BUILD: %ferry cc --for sm_80 -O2 -c %s -o %t.o
// BUILD: %ferry cc --for sm_80 -O2 -Xoffload-linker -v %t.o %t.with_lto.o -o %t 2>%t.whole
// BUILD: %ferry cc --for sm_80 -O2 -Xoffload-linker -v %t.o %t.assembled.o -o %t 2>%t.linked
// BUILD: not %ferry cc --for sm_80 -O2 %t.o -o %t 2>%t.missing
// RUN: grep 'ptxas info' %t.whole && not grep 'nvlink info' %t.whole
// RUN: grep 'nvlink info' %t.linked
// RUN: grep "Undefined reference to 'factor'" %t.missing

#pragma omp begin declare target
#ifdef DEFINITION
int factor = 3;
#else
extern int factor;
#endif
#pragma omp end declare target

#ifndef DEFINITION
int main(int argc, char **argv) {
#pragma omp target map(argc)
  argc *= factor;
  return argc;
}
#endif
