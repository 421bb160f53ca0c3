// Under unified memory a kernel may use any of the host's memory, though not what does not exist.
//
// REQUIRES: sim
// BUILD: %cc -O1 -g %s -o %t
// RUN: not %t 2>&1 | FileCheck %s

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma omp requires unified_shared_memory

struct Node {
  int value;
  struct Node *next;
};

static int sum(struct Node *list) {
  int total = 0;
#pragma omp target map(total)
  for (struct Node *node = list; node; node = node->next)
    total += node->value;
  return total;
}

int main(void) {
  static struct Node global = {1, NULL};
  struct Node local = {20, &global}, *allocated = malloc(sizeof *allocated);
  *allocated = (struct Node){300, &local};
  // CHECK: sum 321
  printf("sum %d\n", sum(allocated));

  global.next = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(global.next, 4096);
  // CHECK: team 0, thread {{[0-9]+}}: read {{.*}} where there is no memory
  // CHECK-NEXT: unified_memory_reaches_the_host.c:2{{[12]}}
  printf("sum %d\n", sum(allocated));
}
