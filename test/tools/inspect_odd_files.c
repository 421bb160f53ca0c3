// REQUIRES: host
// BUILD: %cc %s -o %t
// BUILD: %ferry cc --for sim %s -o %t.sim
//
// RUN: %ferry inspect %t %t.sim true | FileCheck %s --implicit-check-not=Lacks
// CHECK-COUNT-2: line [[#]] of größe
// CHECK: true: no device code
//
// Names stay text: on a terminal they are spelled out, and JSON gives them back as they were.
// RUN: python3 %S/Inputs/odd_names.py %ferry %t
//
// RUN: not env FERRY_LLVM_BIN=%t.none %ferry inspect %t.sim | FileCheck %s --check-prefix=TOOL
// TOOL: requires unified_shared_memory
// TOOL: Cannot be read: LLVM's `opt` is needed
//
// RUN: rm -f %t.pipe && mkfifo %t.pipe && head -c 9000 %t > %t.cut && : > %t.empty
// RUN: for file in %t.none %t.pipe %S %s %t.empty %root/.ci/run %t.cut; do \
// RUN:   not %ferry inspect $file 2>&1 && not %ferry doctor $file || exit; done \
// RUN:   | FileCheck %s --check-prefix=REFUSED
// REFUSED: ferry: cannot read "{{.*}}.none": No such file
// REFUSED-COUNT-2: it is not a plain file
// REFUSED-COUNT-2: it is not a program, a library or an object file
// REFUSED: it is a script
// REFUSED: .cut": it is cut short
//
// One file that cannot be read does not hide the others, nor a stray member an archive's.
// BUILD: %cc -c %s -o %t.o && rm -f %t.a && ar rc %t.a %s %t.o
// BUILD: echo 'int x;' | clang -xc - -c --target=i386-linux -o %t.32
// BUILD: echo 'int x;' | clang -xc - --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -o %t.amd
// BUILD: llvm-objcopy --strip-sections %t %t.bare
// RUN: not %ferry inspect %t.32 %t.amd %t.bare %t.a 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: .32": it is for a 32-bit machine
// MIXED-NEXT: .amd": it is itself code for gfx90a. Name the program that carries it
// MIXED-NEXT: .bare": its section headers were stripped
// MIXED-NEXT: .tmp.o): 1 image, 1 kernel
// MIXED: Image 0: object file for host

#pragma omp requires unified_shared_memory

int twelve_bytes;
#pragma omp declare target(twelve_bytes)

void größe(void) {
#pragma omp target
  twelve_bytes++;
}

int main(void) { größe(); }
