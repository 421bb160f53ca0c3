// A damaged image is refused with the name of its file, before a driver sees it.
//
// REQUIRES: !sim
// BUILD: %cc %s -o %t
// RUN: check() { \
// RUN:   python3 %S/Inputs/damage_image.py $1 %t %t.$1 && not %t.$1 2>&1 \
// RUN:     | FileCheck %s -DHOW=$1 -DCAUSE="$2" --check-prefix=RUNTIME \
// RUN:   && not %ferry doctor %t.$1 | FileCheck %s -DHOW=$1 -DCAUSE="$2" --check-prefix=DOCTOR \
// RUN:   && not %ferry inspect %t.$1 | grep -F "it is damaged: $2"; }
// RUN: check magic "it is not ELF, LLVM bitcode or PTX"
// RUN: check length "it is cut short"
// RUN: check section "its headers point past its end"
// RUN: check names "it is cut short or overwritten (Invalid ELF"
//
// RUNTIME: .tmp.[[HOW]] carries code for no device (a damaged image: [[CAUSE]]
// DOCTOR: problem images image 0 of {{.*}}.tmp.[[HOW]] is damaged: [[CAUSE]]

int main(void) {
#pragma omp target
  ;
}
