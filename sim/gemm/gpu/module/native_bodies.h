// The steps that are a GPU's own arithmetic: fused multiply-adds, flushed f32 additions, and integers.
#pragma once

#include "wavemma/sim/gemm/gpu/module/anchors.h"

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
    const auto add = [&](int out, T a, T b) { sums[out] = fma(a, b, sums[out]); };
    const int most = slab.depth / 4 * 4;
    slots_of<4>(slab, 0, most).for_each_product(add);
    slots_of<1>(slab, most, slab.depth - most).for_each_product(add);
  }
};

template <int kLength>
struct TreeBody : NativeBody<float> {
  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<float>& sums) {
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += kLength) {
      if (((slab.first + first) & (form.instruction_slots - 1)) == 0)
        update(sums, [&](int out) { return fabsf(sums[out]) < 0x1p-126F ? 0 : sums[out]; });
      std::array<Quad, kLength> a;
      std::array<Quad, kLength> b;
      update(a, [&](int p) { return slab.a[first + p]; });
      update(b, [&](int p) { return slab.b[first + p]; });
      update(sums, [&](int out) {
        const auto product = [&](int p) { return flushed_product(a[p].values[row_of(out)], b[p].values[col_of(out)]); };
        return flushed_sum(sums[out], tree_sum<kLength>(product));
      });
    }
  }
};

/// The sums are unsigned so that they wrap.
struct IntegerBody : NativeBody<unsigned> {
  WAVEMMA_LANE void run(const FastForm& form, const Slab<Quad>& slab, Tile<unsigned>& sums) {
    if (!form.saturates) {
      slots_of<4>(slab, 0, slab.depth).for_each_product([&](int out, unsigned a, unsigned b) { sums[out] += a * b; });
      return;
    }
    const int count = min(form.step_slots, slab.depth);
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += count) {
      slots_of<2>(slab, first, count).for_each_product([&](int out, unsigned a, unsigned b) {
        products_[out] += a * b;
      });
      if (((slab.first + first + count) & (form.step_slots - 1)) != 0) continue;
      for_each_output([&](int out) {
        const auto products = static_cast<int>(products_[out]);
        const int room =
            min(max(static_cast<int>(sums[out]), INT32_MIN - min(products, 0)), INT32_MAX - max(products, 0));
        sums[out] = room + products;
        products_[out] = 0;
      });
    }
  }

 private:
  Tile<unsigned> products_{};  ///< Of a step, which may be longer than a slab.
};

}  // namespace wavemma::gpu
