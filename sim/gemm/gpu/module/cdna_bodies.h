// The GPU's twins of AlignedStep in arithmetic/cdna_steps.cpp.
#pragma once

#include "wavemma/sim/gemm/gpu/module/offsets.h"

namespace wavemma::gpu {

/// Adds a group's products to offsets, each cut toward zero. No rounding mode does that, as it depends on the product's
/// sign. So the sum is kept multiplied by the sign of the product in hand, whose magnitude is then added downward.
template <int kUnrolled>
WAVEMMA_LANE void add_truncated(const FlipQuad* a, const FlipQuad* b, int count, Tile<double>& sums) {
#pragma unroll 1
  for (int first = 0; first < count; first += kUnrolled) {
    unrolled<kUnrolled>([&](int slot) {
      const FlipQuad a_quad = a[first + slot];
      const FlipQuad b_quad = b[first + slot];
      for_each_output([&](int i, int j) {
        sums[i][j] = fma_down(fabs(a_quad.values[i]), fabs(b_quad.values[j]),
                              flip_sign(sums[i][j], a_quad.flips[i] ^ b_quad.flips[j]));
      });
    });
  }
  const FlipQuad a_quad = a[count - 1];
  const FlipQuad b_quad = b[count - 1];
  std::array<int, 4> a_signs;
  std::array<int, 4> b_signs;
  unrolled<4>([&](int line) {
    a_signs[line] = sign_of(a_quad.values[line]);
    b_signs[line] = sign_of(b_quad.values[line]);
  });
  for_each_output([&](int i, int j) { sums[i][j] = flip_sign(sums[i][j], a_signs[i] ^ b_signs[j]); });
}

template <class Words>
WAVEMMA_LANE void discard_small_accumulators(const FastForm& form, const Words& offsets, Tile<double>& sums) {
  if (form.cutoff_shift == 0) return;
  for_each_output([&](int i, int j) {
    const int least = (offsets.word(i, j) & kExponentField) - form.cutoff_shift;
    if (binade_of(sums[i][j], form.sum.least_binade) < least) sums[i][j] = 0;
  });
}

/// Ends a step. `products` holds the offsets plus the products, and the accumulators are floored on the same grid.
/// One too large for that is on the grid already, and its sum is floored in 53 bits, of which the next floor keeps
/// fewer.
template <class Words>
WAVEMMA_LANE void add_accumulators(const FastForm& form, const Words& offsets, const Tile<double>& products,
                                   Tile<double>& sums) {
  const double between = form.sum.shifter - form.sum_shifter;
  for_each_output([&](int i, int j) {
    const double sum = add_down(add_down(sums[i][j], -from_words(offsets.word(i, j))), products[i][j]);
    const double binade = from_words(binade_of(sum, form.sum.least_binade));
    sums[i][j] = fma(binade, -form.sum.shifter, fma(binade, between, fma_down(binade, form.sum_shifter, sum)));
  });
}

/// One group, on the step's own grid, and no cutoff. kLength is the step's, or 0 if only the form knows it.
template <int kLength>
struct AlignedBody {
  using Value = double;
  using Quad = FlipQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    constexpr int kUnrolled = kLength == 0 ? 4 : kLength;
    const int length = kLength == 0 ? form.step_slots : kLength;
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += length) {
      const Offsets offsets = Offsets::of<kUnrolled>(slab.a + first, slab.b + first, length);
      Tile<double> products;
      for_each_output([&](int i, int j) { products[i][j] = from_words(offsets.word(i, j)); });
      add_truncated<kUnrolled>(slab.a + first, slab.b + first, length, products);
      add_accumulators(form, offsets, products, sums);
    }
  }
};

struct AlignedGroupsBody {
  using Value = double;
  using Quad = FlipQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 3;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += form.step_slots) {
      const Offsets common = Offsets::of<4>(slab.a + first, slab.b + first, form.step_slots);
      Tile<double> products;
      for_each_output([&](int i, int j) { products[i][j] = from_words(common.word(i, j)); });
#pragma unroll 1
      for (int at = first; at < first + form.step_slots; at += form.group_slots) {
        const Offsets own = Offsets::of<4>(slab.a + at, slab.b + at, form.group_slots);
        const auto offset = [&](int i, int j) { return from_words(own.word(i, j) + form.group_shift); };
        Tile<double> group;
        for_each_output([&](int i, int j) { group[i][j] = offset(i, j); });
        add_truncated<4>(slab.a + at, slab.b + at, form.group_slots, group);
        for_each_output([&](int i, int j) { products[i][j] = add_down(group[i][j] - offset(i, j), products[i][j]); });
      }
      discard_small_accumulators(form, common, sums);
      add_accumulators(form, common, products, sums);
    }
  }
};

/// All products lie on the step's grid, so groups make no difference, and their sum is a dot product of bytes.
struct LosslessBody {
  using Value = double;
  using Quad = ByteQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
#pragma unroll 1
    for (int step = 0; step < slab.depth / Quad::kSlots; ++step) {
      const Quad& a = slab.a[step];
      const Quad& b = slab.b[step];
      // The bias keeps a dot product positive, so that it can be the low word of an f64.
      constexpr int kBias = 1 << 30;
      Tile<int> dots;
      for_each_output([&](int i, int j) { dots[i][j] = kBias; });
      unrolled<8>([&](int at) {
        for_each_output([&](int i, int j) { dots[i][j] = dot_bytes(a.bytes[at][i], b.bytes[at][j], dots[i][j]); });
      });
      OffsetWords offsets;
      Tile<double> products;
      for_each_output([&](int i, int j) {
        const int least = a.least_binades[i] + b.least_binades[j];
        offsets.words[i][j] = kIdleOffset;
        unrolled<5>([&](int binade) {
          if (reaches(a, b, i, j, binade)) offsets.words[i][j] = least + power_word(binade) + form.product_shift;
        });
        const int units = least + form.unit_shift;
        products[i][j] = (from_words(units, dots[i][j]) - from_words(units, kBias)) + from_words(offsets.words[i][j]);
      });
      discard_small_accumulators(form, offsets, sums);
      add_accumulators(form, offsets, products, sums);
    }
  }

 private:
  struct OffsetWords {
    Tile<int> words;
    [[nodiscard]] WAVEMMA_LANE int word(int i, int j) const { return words[i][j]; }
  };

  /// Whether a product's nominal exponent is at least this far above the least.
  WAVEMMA_LANE static bool reaches(const Quad& a, const Quad& b, int i, int j, int binade) {
    std::uint32_t products = 0;
    unrolled<3>([&](int n) {
      if (binade - n >= 0 && binade - n < 3) products |= a.masks[n][i] & b.masks[binade - n][j];
    });
    return products != 0;
  }
};

}  // namespace wavemma::gpu
