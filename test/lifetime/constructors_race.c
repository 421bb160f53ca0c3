// Libraries offload from their constructors, which hold the dynamic linker's lock, while another
// thread starts the device and loads an image, which needs that lock.
//
// BUILD: for name in first second; do \
// BUILD:   %cc -fPIC -shared -DNAME=$name -DSTART=100 %S/../loading/Inputs/counter.c -o %t.$name.so \
// BUILD:   || exit; done
// BUILD: %cc %s -o %t
// RUN: for round in {1..%if host %{30%} %else %{3%}}; do %t %t.first.so first %t.second.so second || exit; done

#include "../Inputs/expect.h"
#include <dlfcn.h>
#include <pthread.h>

static pthread_barrier_t together;
static int step = 10;

static void *open_and_use(void *argument) {
  char **path_and_name = argument;
  pthread_barrier_wait(&together);
  void *library = dlopen(path_and_name[0], RTLD_NOW);
  EXPECT(library != NULL);
#pragma omp target data map(to : step)
  EXPECT(((int (*)(int *))dlsym(library, path_and_name[1]))(&step) == 111);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[2];
  int answer = 0;
  pthread_barrier_init(&together, NULL, 3);
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, open_and_use, &argv[1 + 2 * i]);
  pthread_barrier_wait(&together);
#pragma omp target map(from : answer)
  answer = 42;
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  EXPECT(answer == 42);
}
