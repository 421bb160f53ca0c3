// BUILD: %cc -O1 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <stdint.h>

struct Vector {
  char tag;
  int length;
  double *data;
  _Alignas(16) double pair[2];
};

static void members_keep_their_offsets_and_alignment(void) {
  struct Vector v = {'v', 3, NULL, {1, 2}};
  int is_aligned = 0;
#pragma omp target map(to : v.length) map(tofrom : v.pair) map(from : is_aligned)
  {
    v.pair[1] += v.length;
    v.length = 0;
    is_aligned = (volatile uintptr_t){(uintptr_t)v.pair} % 16 == 0;
  }
  EXPECT(v.pair[1] == 5 && v.length == 3 && is_aligned && !PRESENT(&v.length));
}

static void each_side_keeps_its_own_pointer(void) {
  double data[3] = {1, 2, 3};
  struct Vector v = {'v', 3, data};
#pragma omp target data map(tofrom : v, v.data[0 : 3])
  {
    v.length = 2;
#pragma omp target update to(v)
#pragma omp target
    v.data[v.length] = 30, v.tag = 'd';
#pragma omp target update from(v)
    EXPECT(v.data == data && v.tag == 'd' && data[2] == 3);
  }
  EXPECT(v.data == data && data[2] == 30 && !PRESENT(&v) && !PRESENT(data));
}

struct Node {
  struct Node *next;
  int *values;
};

static void a_chain_leaves_nothing_behind(void) {
  int values[2] = {1, 2};
  struct Node last = {NULL, values}, first = {&last, NULL};
#pragma omp target map(first, first.next[0 : 1], first.next->values[0 : 2])
  first.next->values[1] = 20;
  EXPECT(values[1] == 20 && first.next == &last && last.values == values);
  EXPECT(!PRESENT(&first) && !PRESENT(&last) && !PRESENT(values));
}

static void rows_are_attached_one_by_one(void) {
  enum { ROWS = 3000, COLUMNS = 5 };
  long **rows = malloc(ROWS * sizeof *rows);
  for (int i = 0; i < ROWS; i++)
    rows[i] = calloc(COLUMNS, sizeof **rows);
#pragma omp target enter data map(to : rows[0 : ROWS])
  for (int i = 0; i < ROWS; i++) {
    rows[i][4] = i;
#pragma omp target enter data map(to : rows[i][0 : COLUMNS])
    // The construct has taken its bytes by the time it returns.
    rows[i][4] = -1;
  }
#pragma omp target teams distribute parallel for
  for (int i = 0; i < ROWS; i++)
    rows[i][0] = rows[i][4] + 1;
  for (int i = 0; i < ROWS; i++) {
#pragma omp target exit data map(from : rows[i][0 : COLUMNS])
    EXPECT(rows[i][0] == i + 1 && !PRESENT(rows[i]));
  }
#pragma omp target exit data map(release : rows[0 : ROWS])
  EXPECT(!PRESENT(rows));
}

static void a_pointer_follows_new_data(void) {
  double first[1] = {1}, second[1] = {2}, seen;
  struct Vector v = {'v', 1, first};
#pragma omp target data map(to : v)
  {
#pragma omp target map(to : v.data[0 : 1]) map(from : seen)
    seen = v.data[0];
    EXPECT(seen == 1);
    v.data = second;
#pragma omp target map(to : v.data[0 : 1]) map(from : seen)
    seen = v.data[0];
    EXPECT(seen == 2);
  }
}

static void device_addresses_reach_kernels_unchanged(void) {
  int a[4] = {0}, *pointer = a, *on_device, *address;
#pragma omp target data map(tofrom : a)
  {
#pragma omp target data use_device_ptr(pointer)
    on_device = pointer;
#pragma omp target data use_device_addr(a)
    {
      address = a;
#pragma omp target has_device_addr(a)
      a[2] = 2;
    }
    EXPECT(on_device != a && on_device == address);
    EXPECT(on_device == omp_get_mapped_ptr(a, omp_get_default_device()));
#pragma omp target is_device_ptr(on_device)
    on_device[1] = 1;
  }
  EXPECT(a[1] == 1 && a[2] == 2);
}

int main(void) {
  members_keep_their_offsets_and_alignment();
  each_side_keeps_its_own_pointer();
  a_chain_leaves_nothing_behind();
  rows_are_attached_one_by_one();
  a_pointer_follows_new_data();
  device_addresses_reach_kernels_unchanged();
}
