// A program that does not fit the GPU, or its ROCm, is told what to do.
//
// REQUIRES: host
// BUILD: %ferry cc --for gfx906 %s -o %t.906
// BUILD: %ferry cc --for gfx90a:xnack+ %s -o %t.xnack
// BUILD: %ferry cc --for gfx90a -mcode-object-version=6 %s -o %t.v6
// BUILD: %ferry cc --for gfx11-generic %s -o %t.generic
// RUN: says() { not %S/Inputs/on_stand_in.sh $2 - "${@:3}" 2>&1 | FileCheck %s --check-prefix=$1; }
//
// RUN: says OTHER 6 %t.906 && says OTHER 6 %ferry doctor %t.906
// OTHER: code for gfx906
// OTHER: is gfx90a:sramecc+:xnack-. Rebuild it with `ferry cc --for gfx90a`,
// OTHER-SAME: or with clang's --offload-arch=gfx90a.{{$}}
//
// RUN: says XNACK 6 %t.xnack
// XNACK: code for gfx90a:xnack+
// XNACK: Or run it with HSA_XNACK=1.
//
// RUN: says VERSION 5 %t.v6 && says VERSION 5 %ferry doctor %t.v6
// VERSION: version 6, and ROCm 5.2 loads up to 5. Rebuild it with -mcode-object-version=5
//
// RUN: HIP_STAND_IN_GPUS=gfx1100 says GENERIC 6 %t.generic
// GENERIC: ROCm 6.3 loads no code for a generic architecture

int main(void) {
#pragma omp target
  ;
}
