// Flash attention's forward pass for gfx120x in wave32: O = softmax(scale * Q K^T) V, for one head of size 64.
// Q, K and V are f16 and O is f32, all row-major with 64 columns. Launch 128 work-items for every 64 queries. The
// number of keys is a positive multiple of 16.
//
// A wave takes 16 queries through the keys, 16 at a time, and never stores the scores. It works on transposes,
//   S^T = K Q^T   and   O^T = V^T P^T,
// because an accumulator gives each lane one column. Lanes x and x + 16 then own all that belongs to query x, and the
// first product's result is already laid out as the second one's B operand: nothing goes through LDS.
#include "fragment.h"

constexpr int kHead = 64;
constexpr float kLog2E = 1.44269504F;

using Halves = Fragment<_Float16, 8>;
using Floats = Fragment<float, 8>;

extern "C" __global__ __launch_bounds__(128) void attention(const _Float16* q, const _Float16* k, const _Float16* v,
                                                            float* o, int keys, float scale) {
  const int half = threadIdx.x % 32 / 16;
  const int x = threadIdx.x % 16;
  const int query = 64 * blockIdx.x + 16 * (threadIdx.x / 32) + x;

  Halves q_values[kHead / 16];
  for (int i = 0; i < kHead / 16; ++i) q_values[i] = load<8>(q + query * kHead + 16 * i + 8 * half);

  // The softmax so far. Weights are relative to the highest score, and shrink when a higher one comes.
  float highest = -INFINITY;
  float total = 0;  // Of this lane's weights.
  Floats sums[kHead / 16] = {};

  for (int first = 0; first < keys; first += 16) {
    // The query's scores for keys first + 8 * half and the next seven, as powers of two.
    Floats scores = 0;
    for (int i = 0; i < kHead / 16; ++i) {
      const Halves k_values = load<8>(k + (first + x) * kHead + 16 * i + 8 * half);
      scores = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(k_values, q_values[i], scores);
    }
    scores *= scale * kLog2E;

    const float before = highest;
    for (int r = 0; r < 8; ++r) highest = fmaxf(highest, scores[r]);
    highest = fmaxf(highest, __shfl_xor(highest, 16));
    const float shrink = exp2f(before - highest);

    Halves weights;
    total *= shrink;
    for (int r = 0; r < 8; ++r) {
      weights[r] = exp2f(scores[r] - highest);
      total += weights[r];  // After rounding, so that the weights that are used add up to 1.
    }

    for (int i = 0; i < kHead / 16; ++i) {
      Halves v_values;
      for (int r = 0; r < 8; ++r) v_values[r] = v[(first + 8 * half + r) * kHead + 16 * i + x];
      sums[i] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(v_values, weights, sums[i] * shrink);
    }
  }

  total += __shfl_xor(total, 16);
  for (int i = 0; i < kHead / 16; ++i) store_column(o + query * kHead + 16 * i + 8 * half, 1, sums[i] / total);
}
