#pragma omp begin declare target
extern int factor;
extern const int primes[3];
int count_call();

struct Scaler {
  explicit Scaler(int by);
  virtual int scale(int x) const;
  int by;
};
#pragma omp end declare target

int count_in_library();
