"""Prints a C program with the given number of kernels, which runs and checks each."""

import sys

count = int(sys.argv[1])
print("""#include "expect.h"
// For a GPU, LLVM would take hours to optimise so many kernels that call the device runtime.
#ifdef ON_host
#define KERNEL _Pragma("omp target map(from : result[0])")
#else
#define KERNEL \\
  _Pragma("omp target teams ompx_bare num_teams(1) thread_limit(1) map(from : result[0])")
#endif""")
for number in range(count):
    print(f"static void kernel_{number}(int *result) {{\n  KERNEL\n  *result = {number};\n}}")
names = ",\n".join(f"kernel_{number}" for number in range(count))
print(f"""
static void (*const kernels[])(int *) = {{{names}}};

int main(void) {{
  double start = omp_get_wtime(), first = 0;
  for (int number = 0, result = -1; number < {count}; number++) {{
    kernels[number](&result);
    EXPECT(result == number);
    first = number ? first : omp_get_wtime() - start;
  }}
  printf("{count} kernels: the first after %.2f s, all after %.2f s\\n", first,
         omp_get_wtime() - start);
}}""")
