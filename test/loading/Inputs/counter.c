#pragma omp declare target
static int total = START;
#pragma omp end declare target

int NAME(int *mapped) {
  int seen;
#pragma omp target map(from : seen)
  seen = total += *mapped;
  return seen;
}

// A library may offload while it is being opened. A kernel is known by its file, function and line,
// so the function's name has to differ between the libraries.
#define JOIN(name) name##_start
#define CONSTRUCTOR(name) JOIN(name)
__attribute__((constructor)) static void CONSTRUCTOR(NAME)(void) {
#pragma omp target
  total++;
}
