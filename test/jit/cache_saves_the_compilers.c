// A start that finds its image in the cache runs no compiler, and no state of the cache stops a
// program. The tools here are LLVM's, behind a script that logs each run.
//
// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// DEFINE: %{run} = env XDG_CACHE_HOME=%t.cache FERRY_LLVM_BIN=%t.tools %t
// DEFINE: %{compiled} = FileCheck %s --check-prefix=COMPILED < %t.tools/log && rm %t.tools/log
// RUN: rm -rf %t.cache %t.tools && sh %S/Inputs/logging_tools.sh %t.tools
//
// Of 64 ranks that start together, one compiles.
// RUN: seq 64 | xargs -P 64 -n 1 %{run} | grep -c -x 'answer 42' | grep -x 64
// RUN: %{compiled}
// RUN: %{run} | FileCheck %s
// RUN: not test -e %t.tools/log
//
// A damaged entry is a miss, and so is a new tool.
// RUN: truncate --size=-1 %t.cache/ferry/*.image
// RUN: %{run} | FileCheck %s
// RUN: %{compiled}
// RUN: touch --date=2001-01-01 %t.tools/llc
// RUN: %{run} | FileCheck %s
// RUN: %{compiled}
//
// RUN: env FERRY_CACHE_SIZE=0 %{run} | FileCheck %s
// RUN: %{compiled}
//
// A folder that cannot be made, whoever the user is.
// RUN: rm -r %t.cache && touch %t.cache
// RUN: %{run} 2>&1 | FileCheck %s --check-prefixes=UNWRITABLE,CHECK
//
// RUN: rm %t.tools/llc
// RUN: not %{run} 2>&1 | FileCheck %s --check-prefix=NO-TOOL
//
// COMPILED: opt
// COMPILED-NEXT: llc
// COMPILED-NEXT: ld.lld
// COMPILED-NOT: {{.}}
// UNWRITABLE: omptarget warning: cannot keep compiled images in {{.*}}.cache/ferry: Not a directory
// CHECK: answer 42
// NO-TOOL: omptarget error: {{.*}}`llc` is needed for bitcode images, and was not found (tried {{.*}}.tools/llc)

#include <stdio.h>

int main(void) {
  int answer = 0;
#pragma omp target map(answer)
  answer = 42;
  printf("answer %d\n", answer);
}
