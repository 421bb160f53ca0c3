// On a GPU that cannot use pageable memory, kernels reach the heap, stacks and globals with no clause.
//
// REQUIRES: gpu
// BUILD: %cxx -O0 %s -o %t.O0 && %cxx -O2 %s -o %t.O2
// RUN: export FERRY_PAGEABLE_MEMORY=off
// RUN: %t.O0 && %t.O2 && %t.O2 crowded

#include "../Inputs/expect.h"
#include <cstring>
#include <future>
#include <string>
#include <thread>
#include <vector>

#pragma omp requires unified_shared_memory

struct Span {
  int *start;
  size_t count;
};

struct alignas(256) Aligned {
  int numbers[64];
};

static int zeroed[1000], initialised[] = {1, 2, 3};
static const int CONSTANT[] = {4, 5, 6};

static Span filled(void *memory, size_t count) {
  Span span{static_cast<int *>(memory), count};
  for (size_t i = 0; i < count; i++)
    span.start[i] = i;
  return span;
}

// The kernel finds each by a pointer that is stored in other data.
static void check(const std::vector<Span> &spans) {
  const Span *first = spans.data();
  size_t count = spans.size();
#pragma omp target teams distribute parallel for
  for (size_t i = 0; i < count; i++) {
    first[i].start[0] -= 1;
    first[i].start[first[i].count - 1] += 1;
  }
  for (Span span : spans)
    for (size_t i = 0; i < span.count; i++)
      EXPECT(span.start[i] == int(i) - (i == 0) + (i == span.count - 1));
  for (Span span : spans)
    filled(span.start, span.count);
}

static void allocate(std::vector<Span> &spans, bool has_started) {
  for (size_t count : {2, 1000, 100000, 9000000})
    spans.push_back(filled(malloc(count * sizeof(int)), count));
  void *aligned;
  EXPECT(posix_memalign(&aligned, 1 << 16, 400) == 0 && size_t(aligned) % (1 << 16) == 0);
  for (void *memory : {aligned, aligned_alloc(64, 448), calloc(100, 4), realloc(malloc(8), 400),
                       (void *)strdup(std::string(400, 'x').c_str()), (void *)new int[100],
                       (void *)new Aligned, omp_alloc(400, omp_default_mem_alloc)})
    spans.push_back(filled(memory, 64));
  if (has_started)
    for (int device : {omp_get_initial_device(), omp_get_default_device()})
      spans.push_back(filled(omp_target_alloc(400000, device), 100000));
  std::thread([&] { spans.push_back(filled(malloc(400), 100)); }).join();
}

static void deep_in_the_stack(int depth) {
  int local[100000];
  if (depth > 0)
    deep_in_the_stack(depth - 1);
  check({filled(local, 100000)});
}

static void on_other_stacks() {
  int mine[10];
  std::thread([&] { check({filled(mine, 10)}); }).join();
  // The second thread gets the first one's stack again, with new pages.
  for (int round = 0; round < 2; round++) {
    std::promise<int *> far, near;
    std::promise<void> done;
    std::thread owner([&] {
      int shallow[10];
      near.set_value(shallow);
      [&]() __attribute__((noinline)) {
        int deep[400000];
        far.set_value(deep);
        done.get_future().wait();
        EXPECT(deep[0] == 7 + round);
      }();
    });
    check({filled(near.get_future().get(), 10)});
    int *deep = far.get_future().get();
#pragma omp target
    *deep = 7 + round;
    done.set_value();
    owner.join();
  }
  int result = 0;
#pragma omp target nowait map(result)
  result = 1;
#pragma omp taskwait
  EXPECT(result == 1);
}

int main(int count, char **) {
  std::vector<Span> spans{filled(zeroed, 1000), filled(initialised, 3)};
  allocate(spans, false);
  // With another thread about, early memory cannot become managed.
  std::promise<void> has_started;
  std::thread bystander;
  if (count > 1)
    bystander = std::thread([&] { has_started.get_future().wait(); });
  check(spans);
  has_started.set_value();
  if (count > 1)
    bystander.join();

  allocate(spans, true);
  check(spans);
  free(spans[5].start);
  spans[5] = filled(malloc(9000000 * sizeof(int)), 9000000);
  check(spans);
  deep_in_the_stack(4);
  on_other_stacks();

  struct {
    const int *constant = CONSTANT;
    const char *text = "text";
  } holder;
  int sum = 0;
#pragma omp target map(sum)
  sum = holder.constant[2] + holder.text[1];
  EXPECT(sum == 6 + 'e');
}
