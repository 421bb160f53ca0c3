// C++'s standard streams write what the host's do, with the format that either side gave them.
//
// BUILD: %cxx -O0 %s -o %t.O0 && %cxx -O2 -static-libstdc++ %s -o %t.O2 && %cxx -O1 -DUNIFIED %s -o %t.unified
// RUN: same() { for side in 0 1; do $1 $side >%t.out$side 2>%t.err$side || return; done; \
// RUN:   diff %t.out0 %t.out1 && diff %t.err0 %t.err1; }
// RUN: same %t.O0 && same %t.unified %if gpu %{ && same %t.O2 %}
// RUN: grep -x 'third 0.3333333333' %t.out1 && grep -x 'error 2' %t.err1

#include <cstdio>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

static void show(std::ostream &out, int two) {
  out << -two << ' ' << 3u << ' ' << short(-4) << ' ' << (1l << 40) << ' ' << ~0ull << '\n';
  out << 1.5f << ' ' << 1e100 << ' ' << (two == 2) << ' ' << (void *)16 << std::endl;
  out << std::hex << -two << ' ' << short(-1) << std::dec << std::boolalpha << ' ' << true << '\n';
  out << std::setw(6) << std::setfill('*') << two << std::left << std::setw(4) << "ab" << two
      << '\n';
  out << std::fixed << std::setprecision(3) << 2. / 3 << std::flush << '\n';
  out << std::string("a string, ") << std::string_view("a view") << '\n';
  out.write("bytes", 4).put('\n');
}

int main(int count, char **arguments) {
  std::cout.precision(10);
#pragma omp target if (arguments[1][0] == '1')
  {
    std::cout << "third " << 1. / 3 << std::endl;
    std::printf("between\n");
    show(std::cout, count);
    std::cerr << "error " << count << '\n';
    std::clog << "log" << std::endl;
    std::fputs("in C\n", stderr);
  }
  std::cout << "the host goes on with " << 1. / 3 << '\n';
}
