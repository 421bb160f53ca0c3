// Kernels in a static library, a linked library and one that is opened and closed.
//
// BUILD: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// BUILD: %cc -c -DNAME=archived -DSTART=100 %S/Inputs/counter.c -o a.o && llvm-ar rc liba.a a.o
// BUILD: %cc -fPIC -shared -DNAME=linked -DSTART=200 %S/Inputs/counter.c -o liblinked.so
// BUILD: %cc -fPIC -shared -DNAME=opened -DSTART=300 %S/Inputs/counter.c -o libopened.so
// BUILD: %cc %s -L. -la -llinked -o %t
// RUN: env LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH %t

#include "../Inputs/expect.h"
#include <dirent.h>
#include <dlfcn.h>

int archived(int *), linked(int *);

static int open_files(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

int main(void) {
  int step = 10, files = 0;
#pragma omp target enter data map(to : step)
  EXPECT(archived(&step) == 111 && linked(&step) == 211);
  for (int round = 0; round < 20; round++) {
    void *library = dlopen("libopened.so", RTLD_NOW);
    EXPECT(library != NULL);
    int (*opened)(int *) = dlsym(library, "opened");
    // Each time, the device's globals start afresh.
    EXPECT(opened(&step) == 311 && opened(&step) == 321);
    dlclose(library);
    files = round == 0 ? open_files() : files;
  }
  EXPECT(open_files() == files && linked(&step) == 221);
}
