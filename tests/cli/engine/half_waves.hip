// One RDNA3 product whose half waves load k as rocWMMA does. A is 16x16, and B is given transposed.
using Halves = _Float16 __attribute__((ext_vector_type(16)));
using Sums = float __attribute__((ext_vector_type(8)));

// `b_too` is 0 for a kernel that forgets to reorder B.
__global__ void product(const _Float16* a, const _Float16* bt, float* d, int b_too) {
  const int line = threadIdx.x % 16;
  const int half = threadIdx.x / 16;
  Halves row;
  Halves column;
  for (int item = 0; item < 16; ++item) {
    row[item] = a[16 * line + (item ^ 8 * half)];
    column[item] = bt[16 * line + (item ^ 8 * half * b_too)];
  }
  const Sums sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(row, column, Sums{});
  for (int reg = 0; reg < 8; ++reg) d[16 * (2 * reg + half) + line] = sums[reg];
}
