#pragma omp declare target
int calls;
#pragma omp end declare target

// The caller has mapped the data.
long add_up(int *data, int count) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += data[i];
#pragma omp target map(always, from : calls)
  {
    calls++;
#pragma omp parallel for
    for (int i = 0; i < count; i++)
      data[i] += calls;
  }
  return sum;
}
