// When data moves, and when it stays.
//
// BUILD: %cc -fopenmp-version=52 -fopenmp-extensions %s -o %t
// RUN: %t
// RUN: env LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS=On %t

#include "../Inputs/expect.h"

static int on_device(int *value) {
  int seen;
#pragma omp target map(from : seen) map(present, alloc : value[0])
  seen = *value;
  return seen;
}

static void only_the_first_map_copies_in_and_only_the_last_copies_out(void) {
  int x = 1;
#pragma omp target enter data map(to : x)
  x = 2;
#pragma omp target map(tofrom : x)
  x += 10;
  EXPECT(x == 2 && on_device(&x) == 11);
#pragma omp target exit data map(from : x)
  EXPECT(x == 11 && !PRESENT(&x));
}

static void always_copies_whatever_the_count(void) {
  int x = 1;
#pragma omp target data map(alloc : x)
  {
    x = 5;
#pragma omp target map(always, tofrom : x)
    x *= 2;
    EXPECT(x == 10);
  }
}

static void delete_ends_every_reference_but_a_hold(void) {
  int x = 1, held = 1;
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : x)
  }
#pragma omp target exit data map(release : x)
  EXPECT(PRESENT(&x));
#pragma omp target exit data map(delete : x)
  EXPECT(!PRESENT(&x));

#pragma omp target data map(ompx_hold, tofrom : held)
  {
#pragma omp target exit data map(delete : held)
    EXPECT(PRESENT(&held));
#pragma omp target map(held)
    held = 7;
    EXPECT(held == 1);
  }
  EXPECT(held == 7 && !PRESENT(&held));
}

static void aliases_in_one_construct_lose_no_copy(void) {
  int a[4] = {1, 2, 3, 4}, *in = a, *out = a;
#pragma omp target map(from : out[0 : 4]) map(to : in[0 : 4])
  for (int i = 0; i < 4; i++)
    out[i] = in[i] * 2;
  EXPECT(a[0] == 2 && a[3] == 8 && !PRESENT(a));

#pragma omp target enter data map(to : in[0 : 4], out[0 : 4])
#pragma omp target exit data map(release : a)
  EXPECT(!PRESENT(a));
}

static void a_section_lives_inside_its_array(void) {
  int a[100] = {0}, *middle = a + 40;
#pragma omp target data map(tofrom : a)
  {
#pragma omp target map(tofrom : middle[5 : 10])
    middle[5] = 1;
    EXPECT(PRESENT(a) && PRESENT(a + 99) && a[45] == 0);
  }
  EXPECT(a[45] == 1);
}

static void an_implicit_map_takes_the_part_that_is_there(void) {
  int a[100] = {0};
#pragma omp target data map(tofrom : a[10 : 10])
#pragma omp target
  a[12] = 3;
  EXPECT(a[12] == 3 && !PRESENT(a + 12));
}

static void a_pointer_is_translated_only_if_its_data_is_mapped(void) {
  int a[8] = {0}, *inside = a + 2, *null = NULL, is_null = 0;
#pragma omp target data map(tofrom : a)
#pragma omp target map(from : is_null) map(null[0 : 0])
  {
    *inside = 9;
    is_null = null == NULL;
  }
  EXPECT(a[2] == 9 && is_null);
}

static void a_pointer_before_a_section_follows_it_but_one_beyond_its_end_does_not(void) {
  int a[8] = {0}, *before = a, *after = a + 7;
  long seen = 0;
#pragma omp target data map(tofrom : before[4 : 2])
#pragma omp target map(from : seen)
  before[5] = 1, seen = (long)after;
  EXPECT(a[5] == 1 && seen == (long)after);
}

static void a_pointer_follows_a_section_that_another_mapped_first(void) {
  int a[8] = {0}, *before = a, *middle = a + 4;
#pragma omp target data map(tofrom : middle[0 : 2])
#pragma omp target data map(tofrom : before[4 : 2])
#pragma omp target
  before[5] = 1;
  EXPECT(a[5] == 1);
}

static void private_arrays_are_copies(void) {
  int a[300], sum = 0;
  double half = 0.5;
  for (int i = 0; i < 300; i++)
    a[i] = i;
#pragma omp target firstprivate(a, half) map(tofrom : sum)
  {
    sum = a[299] + (int)(half * 2);
    a[299] = -1;
  }
  EXPECT(sum == 300 && a[299] == 299 && !PRESENT(a));
}

static void a_kernel_takes_many_arguments(void) {
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, m = 0;
#pragma omp target map(from : m)
  m = a + b + c + d + e + f + g + h + i + j + k * l;
  EXPECT(m == 55 + 132);
}

static void updating_or_leaving_absent_data_does_nothing(void) {
  int x = 4;
#pragma omp target update from(x)
#pragma omp target exit data map(from : x)
  EXPECT(x == 4);
}

int main(void) {
  only_the_first_map_copies_in_and_only_the_last_copies_out();
  always_copies_whatever_the_count();
  delete_ends_every_reference_but_a_hold();
  aliases_in_one_construct_lose_no_copy();
  a_section_lives_inside_its_array();
  an_implicit_map_takes_the_part_that_is_there();
  a_pointer_is_translated_only_if_its_data_is_mapped();
  a_pointer_before_a_section_follows_it_but_one_beyond_its_end_does_not();
  a_pointer_follows_a_section_that_another_mapped_first();
  private_arrays_are_copies();
  a_kernel_takes_many_arguments();
  updating_or_leaving_absent_data_does_nothing();
}
