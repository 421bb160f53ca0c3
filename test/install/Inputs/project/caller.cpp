#include <cstdio>
#include <ferry.h>

extern "C" int on_device_from_c();
bool on_device_from_cxx();

int main() {
  void *pinned = llvm_omp_target_alloc_host(64, 0);
  std::printf("C %d, C++ %d, pinned %d\n", on_device_from_c(), on_device_from_cxx(), !!pinned);
}
