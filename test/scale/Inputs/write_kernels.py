"""Prints a C program with the given number of kernels, which runs and checks each."""

import sys

count = int(sys.argv[1])
print('#include "expect.h"')
for number in range(count):
    print(f"static void kernel_{number}(int *result) {{")
    print("#pragma omp target teams distribute parallel for map(from : result[0]) thread_limit(1)")
    print(f"  for (int i = 0; i < 1; i++) result[i] = {number};\n}}")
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
