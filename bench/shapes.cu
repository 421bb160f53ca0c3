// The same shapes in the CUDA that people write: a thread for each cell.

#include "shapes.h"

enum { THREADS = 256, WARP = 32 };

static float *input, *output, *fetched;
static int *all_keys, *all_bins;

static void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorName(status)); }

static void finish() { check(cudaDeviceSynchronize()); }

static const float *fetch() {
  check(cudaMemcpy(fetched, output, cells * sizeof(float), cudaMemcpyDefault));
  return fetched;
}

template <class T> static T *on_device(const T *values, size_t count) {
  T *memory;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemcpy(memory, values, count * sizeof(T), cudaMemcpyDefault));
  return memory;
}

static unsigned cover(int count, int threads = THREADS) { return (count + threads - 1) / threads; }

__global__ void scale(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = 2 * in[i];
}

__global__ void add_plane(float *out, const float *in, int m) {
  int i = blockIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < m)
    out[i * m + j] = in[i * m + j] + in[i * m + j + 1] + in[(i + 1) * m + j];
}

__global__ void apply_stencil(float *out, const float *in, int n) {
  int i = blockIdx.z + 1, j = blockIdx.y * blockDim.y + threadIdx.y + 1;
  int k = blockIdx.x * blockDim.x + threadIdx.x + 1, at = (i * n + j) * n + k;
  if (j < n - 1 && k < n - 1)
    out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n] -
              6 * in[at];
}

__global__ void centre(float *out, const float *in, int m) {
  __shared__ float of_warps[THREADS / WARP];
  int i = blockIdx.x;
  float sum = 0;
  for (int j = threadIdx.x; j < m; j += THREADS)
    sum += in[i * m + j];
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % WARP == 0)
    of_warps[threadIdx.x / WARP] = sum;
  __syncthreads();
  sum = 0;
  for (float part : of_warps)
    sum += part;
  for (int j = threadIdx.x; j < m; j += THREADS)
    out[i * m + j] = in[i * m + j] - sum;
}

__global__ void multiply(float *out, const float *in, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = in[row * n + start + x];
    right[y][x] = in[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

__global__ void nest(float *out, const float *in, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  float sum = 0;
  for (int term = 0; term < m; term++)
    sum += in[i + term * 1024] * in[term];
  out[i] = sum;
}

__global__ void mirror(float *out, const float *in, int n, int depth) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x, i = cell / depth, j = cell % depth;
  if (i < n)
    out[i * n + j] = in[i * n + 2 * depth - 1 - j];
}

__global__ void count_keys(int *bins, const int *keys, int n) {
  __shared__ int own[BINS];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[keys[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main() {
  int bins[BINS] = {};
  fetched = new_input();
  input = on_device(fetched, cells), output = on_device(fetched, cells);
  all_keys = on_device(new_keys(), cells), all_bins = on_device(bins, BINS);
  void (*const shapes[])() = {
      [] { scale<<<cover(cells), THREADS>>>(output, input, cells); },
      [] { add_plane<<<dim3(cover(columns), rows), THREADS>>>(output, input, columns); },
      [] {
        dim3 grid(cover(side - 2, 32), cover(side - 2, 8), side - 2);
        apply_stencil<<<grid, dim3(32, 8)>>>(output, input, side);
      },
      [] { centre<<<rows, THREADS>>>(output, input, columns); },
      [] {
        multiply<<<dim3(order / TILE, order / TILE), dim3(TILE, TILE)>>>(output, input, order);
      },
      [] { nest<<<cover(sums), THREADS>>>(output, input, sums, terms); },
      [] { mirror<<<cover(halo * (terms / 32)), THREADS>>>(output, input, halo, terms / 32); },
      [] { count_keys<<<1024, BINS>>>(all_bins, all_keys, cells); }};
  run_all(shapes);
  check(cudaMemcpy(bins, all_bins, sizeof bins, cudaMemcpyDefault));
  check_bins(bins);
}
