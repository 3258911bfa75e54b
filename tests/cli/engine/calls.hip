// What needs a stack or the host: calls, private arrays, printf and assert.
#include <hip/hip_runtime.h>

#include <cassert>

#define KERNEL(name) extern "C" __global__ void name(int* out, int n)
#define T int(threadIdx.x)

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KERNEL(recursion) { out[T] = fibonacci(T % n); }

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int negated(int x) { return -x; }
__device__ int (*functions[])(int) = {twice, negated};
KERNEL(function_pointers) { out[T] = functions[T % 2](T + n); }

__device__ __noinline__ void fill(int* cells, int count, int first) {
  for (int i = 0; i < count; ++i) cells[i] = first + i * i;
}
KERNEL(private_array) {
  int cells[40];
  fill(cells, 4 * n, T);
  out[T] = cells[T % 40];
}

KERNEL(formats) {
  out[0] = printf("%d %5u|%-4x|%lld %c %s %.2f %e %g %*d %%\n", -n, n, 17 * n, -(1LL << 40) * n, 'a' + n, "text",
                  n / 4.f, 1e10 * n, n / 8., 4, n);
}

KERNEL(prints_in_turn) {
  if (T % 31 == 1) printf("%d.%d ", int(blockIdx.x), T);
}

KERNEL(asserts) {
  assert(T != n);
  out[T] = 1;
}
