// What the f64 bodies share: the search for a step's offsets, and the rounding.
#pragma once

#include "wavemma/sim/gemm/gpu/module/tile.h"

namespace wavemma::gpu {

/// For products that are all zero. Its grid lies below every accumulator.
inline constexpr int kIdleOffset = power_word(kLeastExponent) + offset_shift(24);

/// For each output, the offset that the largest of some products asks for.
class Offsets {
 public:
  /// `count` is a multiple of kUnrolled.
  template <int kUnrolled, class Quad>
  [[nodiscard]] WAVEMMA_LANE static Offsets of(const Quad* a, const Quad* b, int count = kUnrolled) {
    constexpr std::uint32_t kIdle = kIdleOffset >> 16;
    Offsets offsets;
    unrolled<8>([&](int at) { offsets.pairs_[at] = kIdle << 16 | kIdle; });
#pragma unroll 1
    for (int first = 0; first < count; first += kUnrolled) {
      unrolled<kUnrolled>([&](int slot) {
        const Quad a_quad = a[first + slot];
        const Quad b_quad = b[first + slot];
        unrolled<8>([&](int at) {
          offsets.pairs_[at] = add_max_halves(a_quad.terms[at / 2], b_quad.terms[at % 2], offsets.pairs_[at]);
        });
      });
    }
    return offsets;
  }

  /// The offset's high word. Its low 16 bits may be anything, since any f64 of that binade lies on the grid.
  [[nodiscard]] WAVEMMA_LANE int word(int i, int j) const {
    const std::uint32_t pair = pairs_[2 * i + j / 2];
    return static_cast<int>(j % 2 == 0 ? pair << 16 : pair);
  }

 private:
  std::array<std::uint32_t, 8> pairs_;
};

/// Calls add(i, j, a's value, b's value) for each output and slot.
template <int kUnrolled, class Quad, class Add>
WAVEMMA_LANE void for_each_product(const Quad* a, const Quad* b, int count, const Add& add) {
#pragma unroll 1
  for (int first = 0; first < count; first += kUnrolled) {
    unrolled<kUnrolled>([&](int slot) {
      const Quad a_quad = a[first + slot];
      const Quad b_quad = b[first + slot];
      for_each_output([&](int i, int j) { add(i, j, a_quad.values[i], b_quad.values[j]); });
    });
  }
}

/// Rounds to nearest even, with gradual underflow. A result of zero is +0.
WAVEMMA_LANE double round_sum(const SumFormat& format, double sum) {
  const double binade = from_words(binade_of(sum, format.least_binade));
  return fma(binade, -format.shifter, fma(binade, format.shifter, sum));
}

/// What is left to do for 16-bit sums after round_sum.
WAVEMMA_LANE void narrow_sums(const SumFormat& format, Tile<double>& sums) {
  if (!format.narrow) return;
  if (format.truncates_to_bf16) {
    for_each_output([&](int i, int j) {
      const double offset = from_words(binade_of(sums[i][j], power_word(-126)) + offset_shift(7));
      sums[i][j] = flip_sign(add_down(fabs(sums[i][j]), offset) - offset, sign_of(sums[i][j]));
    });
  } else {
    for_each_output([&](int i, int j) {
      if (fabs(sums[i][j]) > format.largest) sums[i][j] = flip_sign(format.overflow, sign_of(sums[i][j]));
    });
  }
}

}  // namespace wavemma::gpu
