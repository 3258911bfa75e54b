// The steps that are a GPU's own arithmetic: fused multiply-adds, flushed f32 additions, and integers.
#pragma once

#include "wavemma/sim/gemm/gpu/module/offsets.h"

namespace wavemma::gpu {

template <class T>
struct NativeBody {
  using Value = T;
  using Quad = ValueQuad<T>;
  static constexpr int kThreads = 256;
  static constexpr int kWorkgroups = 3;
};

template <class T>
struct FmaBody : NativeBody<T> {
  WAVEMMA_LANE static void run(const FastForm& /*form*/, const Slab<ValueQuad<T>>& slab, Tile<T>& sums) {
    const auto add = [&](int i, int j, T a, T b) { sums[i][j] = fma(a, b, sums[i][j]); };
    const int most = slab.depth / 4 * 4;
    for_each_product<4>(slab.a, slab.b, most, add);
    for_each_product<1>(slab.a + most, slab.b + most, slab.depth - most, add);
  }
};

struct TreeBody : NativeBody<float> {
  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<float>& sums) {
    const auto pair_sums = [&](int first) {
      const std::array a{slab.a[first], slab.a[first + 1]};
      const std::array b{slab.b[first], slab.b[first + 1]};
      Tile<float> pairs;
      for_each_output([&](int i, int j) {
        pairs[i][j] = flushed_sum(flushed_product(a[0].values[i], b[0].values[j]),
                                  flushed_product(a[1].values[i], b[1].values[j]));
      });
      return pairs;
    };
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += form.step_slots) {
      if (((slab.first + first) & (form.instruction_slots - 1)) == 0)
        for_each_output([&](int i, int j) { sums[i][j] = fabsf(sums[i][j]) < 0x1p-126F ? 0 : sums[i][j]; });
      Tile<float> tree = pair_sums(first);
      if (form.step_slots == 4) {
        const Tile<float> right = pair_sums(first + 2);
        for_each_output([&](int i, int j) { tree[i][j] = flushed_sum(tree[i][j], right[i][j]); });
      }
      for_each_output([&](int i, int j) { sums[i][j] = flushed_sum(sums[i][j], tree[i][j]); });
    }
  }
};

/// The sums are unsigned so that they wrap.
struct IntegerBody : NativeBody<unsigned> {
  WAVEMMA_LANE void run(const FastForm& form, const Slab<Quad>& slab, Tile<unsigned>& sums) {
    if (!form.saturates) {
      for_each_product<4>(slab.a, slab.b, slab.depth,
                          [&](int i, int j, unsigned a, unsigned b) { sums[i][j] += a * b; });
      return;
    }
    const int count = min(form.step_slots, slab.depth);
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += count) {
      for_each_product<2>(slab.a + first, slab.b + first, count,
                          [&](int i, int j, unsigned a, unsigned b) { products_[i][j] += a * b; });
      if (((slab.first + first + count) & (form.step_slots - 1)) != 0) continue;
      for_each_output([&](int i, int j) {
        const auto products = static_cast<int>(products_[i][j]);
        const int room =
            min(max(static_cast<int>(sums[i][j]), INT32_MIN - min(products, 0)), INT32_MAX - max(products, 0));
        sums[i][j] = room + products;
        products_[i][j] = 0;
      });
    }
  }

 private:
  Tile<unsigned> products_{};  ///< Of a step, which may be longer than a slab.
};

}  // namespace wavemma::gpu
