// The same cases in plain CUDA, as a careful programmer would write them.

#include "timing.h"

enum { SAMPLES = 2000, THREADS = 256, WARP = 32 };

static cudaStream_t stream;

static void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorName(status)); }

static void finish() { check(cudaStreamSynchronize(stream)); }

static void copy(void *to, const void *from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

template <class T> static T *on_device(size_t count) {
  T *memory;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemsetAsync(memory, 0, count * sizeof(T), stream));
  return memory;
}

__global__ void nothing() {}

__global__ void increment(int *value) { ++*value; }

__global__ void add_eight(double *s0, double *s1, double *s2, double *s3, double *s4, double *s5,
                          double *s6, double *s7) {
  s0[0] += s1[1] + s2[2] + s3[3] + s4[4] + s5[5] + s6[6] + s7[7];
}

static void launch() {
  static int scalar, *value = on_device<int>(1);
  static double first = 1, *s[8];
  for (double *&array : s)
    array = on_device<double>(SMALL_DOUBLES);
  copy(s[7] + 7, &first, sizeof first);
  measure("empty", SAMPLES, [] {
    nothing<<<1, 1, 0, stream>>>();
    finish();
  });
  measure("scalar", SAMPLES, [] {
    copy(value, &scalar, sizeof scalar);
    increment<<<1, 1, 0, stream>>>(value);
    copy(&scalar, value, sizeof scalar);
    finish();
  });
  measure("present", SAMPLES, [] {
    add_eight<<<1, 1, 0, stream>>>(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]);
    finish();
  });
  copy(&first, s[0], sizeof first);
  finish();
  require(scalar == SAMPLES + 1 && first == SAMPLES + 1, "launch");
}

__global__ void add_one(float *cells, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    cells[i] += 1;
}

static void ahead() {
  static int links, *value = on_device<int>(1);
  measure("chain", 50, [] {
    for (int i = 0; i < CHAIN_LENGTH; i++)
      increment<<<1, 1, 0, stream>>>(value);
    finish();
  });
  static float first, *field = on_device<float>(PIPES * PIPE_FLOATS), *pinned;
  measure("steps", 20, [] {
    for (int i = 0; i < STEPS; i++)
      add_one<<<SHORT_VECTOR / THREADS, THREADS, 0, stream>>>(field, SHORT_VECTOR);
    finish();
  });
  copy(&links, value, sizeof links), copy(&first, field, sizeof first), finish();
  require(links == CHAIN_LENGTH * 51 && first == STEPS * 21, "ahead");

  static cudaStream_t pipes[PIPES];
  const size_t bytes = PIPE_FLOATS * sizeof(float);
  for (cudaStream_t &pipe : pipes)
    check(cudaStreamCreateWithFlags(&pipe, cudaStreamNonBlocking));
  check(cudaMallocHost(&pinned, PIPES * bytes));
  memset(pinned, 0, PIPES * bytes);
  measure("pipes", 20, [] {
    for (int turn = 0; turn < PIPE_ROUNDS * PIPES; turn++) {
      cudaStream_t pipe = pipes[turn % PIPES];
      float *here = pinned + turn % PIPES * PIPE_FLOATS, *there = field + (here - pinned);
      check(cudaMemcpyAsync(there, here, bytes, cudaMemcpyHostToDevice, pipe));
      add_one<<<PIPE_FLOATS / THREADS, THREADS, 0, pipe>>>(there, PIPE_FLOATS);
      check(cudaMemcpyAsync(here, there, bytes, cudaMemcpyDeviceToHost, pipe));
    }
    for (cudaStream_t pipe : pipes)
      check(cudaStreamSynchronize(pipe));
  });
  require(pinned[0] == PIPE_ROUNDS * 21, "pipes");
}

__global__ void triad(double *out, const double *x, const double *y, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    out[i] = x[i] + 3 * y[i];
}

// The sum of all the block's values, in its first thread.
__device__ double block_sum(double value) {
  __shared__ double of_warps[WARP];
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0u, value, distance);
  if (threadIdx.x % WARP == 0)
    of_warps[threadIdx.x / WARP] = value;
  __syncthreads();
  if (threadIdx.x >= WARP)
    return 0;
  value = threadIdx.x < blockDim.x / WARP ? of_warps[threadIdx.x] : 0;
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0u, value, distance);
  return value;
}

__global__ void dot(double *total, const double *x, const double *y, int count) {
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    sum += x[i] * y[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    atomicAdd(total, sum);
}

__global__ void row_sums(double *sums, const double *matrix, int columns) {
  double sum = 0;
  for (int column = threadIdx.x; column < columns; column += blockDim.x)
    sum += matrix[(long)blockIdx.x * columns + column];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

static double *out, *x, *y, *total, host_total;
static int full_grid;

template <int count> static void run_dot() {
  check(cudaMemsetAsync(total, 0, sizeof *total, stream));
  dot<<<min(full_grid, count / THREADS), THREADS, 0, stream>>>(total, x, y, count);
  copy(&host_total, total, sizeof *total);
  finish();
}

static void vectors() {
  const size_t bytes = LONG_VECTOR * sizeof(double);
  static double *input = doubles(LONG_VECTOR), *output = doubles(LONG_VECTOR);
  out = on_device<double>(LONG_VECTOR), total = on_device<double>(1);
  x = on_device<double>(LONG_VECTOR), y = on_device<double>(LONG_VECTOR);
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  full_grid = gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor / THREADS;
  copy(y, input, bytes);

  measure("upload", 9, [] { copy(x, input, bytes), finish(); });
  measure("triad", 200, [] {
    triad<<<LONG_VECTOR / THREADS, THREADS, 0, stream>>>(out, x, y, LONG_VECTOR);
    finish();
  });
  measure("download", 9, [] { copy(output, out, bytes), finish(); });
  for (int i = 0; i < LONG_VECTOR; i++)
    require(output[i] == 4 * input[i], "triad");
  measure("dot", 200, run_dot<LONG_VECTOR>);
  require(host_total == sum_of_squares(input, LONG_VECTOR), "dot");
  measure("short_dot", SAMPLES, run_dot<SHORT_VECTOR>);
  require(host_total == sum_of_squares(input, SHORT_VECTOR), "short_dot");
  measure("row_sums", 200, [] {
    row_sums<<<MATRIX_ROWS, THREADS, 0, stream>>>(out, x, MATRIX_COLUMNS);
    finish();
  });
  copy(output, out, bytes), finish();
  for (int i = 0; i < LONG_VECTOR; i++)
    output[i / MATRIX_COLUMNS] -= input[i];
  require(sum_of_squares(output, MATRIX_ROWS) == 0, "row_sums");
}

int main() {
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  launch();
  ahead();
  vectors();
}
