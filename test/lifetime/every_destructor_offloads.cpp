// Each kind of code that runs after main can offload, and still finds the device's data. A GPU's
// driver shuts down in an exit handler of its own, which is too early for destructor functions.
//
// BUILD: late=%if host || sim %{-DLATE%}; %cxx $late -DLIBRARY -fPIC -shared %s -o %t.so
// BUILD: %cxx $late %s -o %t
// RUN: %t %t.so 2>&1 | FileCheck %s --implicit-check-not=omptarget \
// RUN:   --check-prefixes=CHECK%if host || sim %{,LATE%}
//
// CHECK: main: 101
// CHECK: thread_local: 102
// CHECK: library's object: 11
// CHECK: exit handler: 103
// CHECK: static object: 104
// LATE-DAG: destructor function: 105
// LATE-DAG: library's destructor function: 12

#include "../Inputs/expect.h"
#include <dlfcn.h>

#ifdef LATE
#define DESTRUCTOR __attribute__((destructor))
#else
#define DESTRUCTOR __attribute__((unused))
#endif

#ifdef LIBRARY
int library_count;
#pragma omp declare target to(library_count)

static void count_in_library(const char *who) {
#pragma omp target map(always, from : library_count)
  library_count += library_count ? 1 : 10;
  printf("library's %s: %d\n", who, library_count);
}

static struct InLibrary {
  InLibrary() { count_in_library("constructor"); }
  ~InLibrary() { count_in_library("object"); }
} in_library;

DESTRUCTOR static void last_in_library() { count_in_library("destructor function"); }
#else
int total = 100;
#pragma omp declare target to(total)

static void count(const char *who) {
  total = 0;
#pragma omp target map(always, from : total)
  total++;
  printf("%s: %d\n", who, total);
}

struct Counter {
  const char *name;
  ~Counter() { count(name); }
};

static Counter object{"static object"};

DESTRUCTOR static void last() { count("destructor function"); }

int main(int, char **argv) {
  atexit([] { count("exit handler"); });
  thread_local Counter of_thread{"thread_local"};
  count("main");
  EXPECT(dlopen(argv[1], RTLD_NOW) != nullptr);
}
#endif
