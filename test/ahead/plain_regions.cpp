// A thread waits for its plain regions only when it comes to code that could tell.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -c -DNAME=step %S/Inputs/step.c -o %t.step.o
// BUILD: %cc -O2 -fPIC -shared -DNAME=library_step %S/Inputs/step.c -o %t.so -Wl,-soname,step.so
// BUILD: clang -O2 -fopenmp -c %S/Inputs/foreign.c -o %t.foreign.o
// BUILD: %cxx -O2 %s %t.step.o %t.foreign.o %t.so -o %t
// RUN: export LD_PRELOAD=%t.so
// RUN: %t
// RUN: unset LD_PRELOAD; %S/Inputs/calls.sh env LD_PRELOAD=%t.so %t | FileCheck %s
// RUN: %S/Inputs/calls.sh env LD_PRELOAD=%t.so FERRY_WAIT=on %t | FileCheck %s --check-prefix=EACH

#include "Inputs/case.h"
#include <atomic>
#include <chrono>
#include <cmath>
#include <ferry.h>
#include <mutex>

enum { COUNT = 256 };

extern "C" {
void step(int *, int), library_step(int *, int), foreign(),
    call_twice(void (*)(int *, int), int *, int);
int MPI_Barrier(int);
}

int cells[COUNT], steps;
double number = 0.5;
auto *indirect = step;
std::atomic<int> flag;
volatile int signal_flag;

static void go(decltype(step) *how = step) { how(cells, COUNT), steps++; }

#define BETWEEN(name, ...) CASE(name, go(); __VA_ARGS__; go())

static void code_that_cannot_tell() {
  // CHECK: files: launch launch wait.
  // EACH: files: launch wait launch wait.
  BETWEEN(files, );
  // CHECK: library: launch launch launch wait.
  BETWEEN(library, go(library_step));
  // CHECK: pointer: launch launch launch wait.
  BETWEEN(pointer, go(indirect));
  // CHECK: arithmetic: launch launch wait.
  BETWEEN(arithmetic, number = std::sin(number));
  // CHECK: present: launch launch launch wait.
  BETWEEN(present, _Pragma("omp target data map(cells)") go());
}

static void code_that_can() {
  // CHECK: wtime: launch wait launch wait.
  BETWEEN(wtime, number += omp_get_wtime());
  // CHECK: chrono: launch wait launch wait.
  BETWEEN(chrono, number += std::chrono::steady_clock::now().time_since_epoch().count());
  // CHECK: cycles: launch wait launch wait.
  BETWEEN(cycles, number += __builtin_readcyclecounter());
  // CHECK: output: launch wait launch wait.
  BETWEEN(output, fflush(stdout));
  // CHECK: mpi: launch wait launch wait.
  BETWEEN(mpi, MPI_Barrier(0));
  // CHECK: atomic: launch wait launch wait.
  BETWEEN(atomic, flag.store(1, std::memory_order_relaxed));
  // CHECK: volatile: launch wait launch wait.
  BETWEEN(volatile, signal_flag = 1);
  // CHECK: fence: launch wait launch wait.
  BETWEEN(fence, std::atomic_thread_fence(std::memory_order_release));
  // CHECK: assembly: launch wait launch wait.
  BETWEEN(assembly, asm volatile("nop"));
  // CHECK: mutex: launch wait launch wait.
  static std::mutex mutex;
  BETWEEN(mutex, std::lock_guard<std::mutex>{mutex});
  // CHECK: parallel: launch wait launch wait.
  BETWEEN(parallel, _Pragma("omp parallel num_threads(2)") signal_flag = 1);
  // CHECK: exception: launch wait launch wait.
  BETWEEN(exception, try { throw 1; } catch (int){});
  // CHECK: foreign: launch wait launch wait.
  BETWEEN(foreign, foreign());
  // CHECK: callback: launch wait launch wait.
  CASE(callback, call_twice(step, cells, COUNT), steps += 2);
}

static void write_through(int *cell) {
#pragma omp target is_device_ptr(cell)
  *cell = 7;
}

static void regions_that_the_host_can_see() {
  int device = omp_get_default_device(), result = 0;
  int *own = (int *)omp_target_alloc(sizeof(int), device);
  int *pinned = (int *)llvm_omp_target_alloc_host(sizeof(int), device);
  int *managed = (int *)llvm_omp_target_alloc_shared(sizeof(int), device);
  // CHECK: device: launch launch launch wait.
  BETWEEN(device, write_through(own));
  // CHECK: pinned: launch launch wait launch wait.
  BETWEEN(pinned, *pinned = 0, write_through(pinned), result = *pinned);
  EXPECT(result == 7);
  // CHECK: managed: launch launch wait launch wait.
  BETWEEN(managed, *managed = 0, write_through(managed), result = *managed);
  EXPECT(result == 7);
  struct {
    int *cell, values[2];
  } holder = {pinned, {8, 9}};
  // CHECK: loaded: launch wait scatter signal launch wait launch wait.
  BETWEEN(loaded, _Pragma("omp target map(to : holder)") *holder.cell = 8; result = *pinned);
  EXPECT(result == 8);
  // CHECK: result: launch wait launch gather wait launch wait.
  BETWEEN(result, _Pragma("omp target map(from : result)") result = cells[0]);
  EXPECT(result == steps - 1);
  // What a region takes with it is what the host had then.
  // CHECK: sent: launch scatter launch launch wait.
  BETWEEN(sent, holder.values[1] = 9;
          _Pragma("omp target firstprivate(holder) is_device_ptr(own)") *own = holder.values[1];
          holder.values[1] = 0);
  omp_target_memcpy(&result, own, sizeof result, 0, 0, omp_get_initial_device(), device);
  EXPECT(result == 9);
  // CHECK: printing: launch wait launch wait launch wait.
  BETWEEN(printing, _Pragma("omp target") printf("%s", (const char *)cells + 3));
}

int main() {
#pragma omp target data map(cells)
  {
    code_that_cannot_tell();
    code_that_can();
    regions_that_the_host_can_see();
    go();
  }
  EXPECT(cells[0] == steps && cells[COUNT - 1] == steps);
}
