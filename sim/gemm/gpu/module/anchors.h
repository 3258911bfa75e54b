// What the f64 bodies share: their groups of products, the search for anchors, and the rounding.
#pragma once

#include "wavemma/sim/gemm/gpu/module/tile.h"

namespace wavemma::gpu {

/// For products that are all zero. Its grid lies below every accumulator.
inline constexpr int kIdleAnchor = power_word(kLeastExponent) + anchor_shift(24);

/// The upper 16 bits of an anchor for each output, two in a word.
struct Anchors {
  std::array<std::uint32_t, 8> pairs;

  /// The anchor's high word. Its low 16 bits may be anything.
  [[nodiscard]] WAVEMMA_LANE int word(int out) const {
    return static_cast<int>(out % 2 == 0 ? pairs[out / 2] << 16 : pairs[out / 2]);
  }

  /// `shift` is added to their high words.
  [[nodiscard]] WAVEMMA_LANE Tile<double> values(int shift = 0) const {
    Tile<double> anchors;
    update(anchors, [&](int out) { return from_words(word(out) + shift); });
    return anchors;
  }
};

WAVEMMA_LANE Anchors larger_anchors(Anchors x, const Anchors& y) {
  update(x.pairs, [&](int at) { return add_max_halves(x.pairs[at], 0, y.pairs[at]); });
  return x;
}

/// A group, as fast_steps-inl.h takes it. `count` is a multiple of kUnrolled.
template <int kUnrolled, class Quad>
struct Slots {
  const Quad* a_quads;
  const Quad* b_quads;
  int count;

  [[nodiscard]] WAVEMMA_LANE auto a(int out, int slot) const { return a_quads[slot].values[row_of(out)]; }
  [[nodiscard]] WAVEMMA_LANE auto b(int out, int slot) const { return b_quads[slot].values[col_of(out)]; }

  template <class Visit>
  WAVEMMA_LANE void for_each_slot(const Visit& visit) const {
#pragma unroll 1
    for (int first = 0; first < count; first += kUnrolled) {
      unroll<kUnrolled>([&](int slot) {
        const Quad a_quad = a_quads[first + slot];
        const Quad b_quad = b_quads[first + slot];
        visit(a_quad, b_quad);
      });
    }
  }

  template <class Visit>
  WAVEMMA_LANE void for_each_product(const Visit& visit) const {
    for_each_slot([&](const Quad& a, const Quad& b) {
      for_each_output([&](int out) { visit(out, a.values[row_of(out)], b.values[col_of(out)]); });
    });
  }

  /// Those that the largest products ask for.
  [[nodiscard]] WAVEMMA_LANE Anchors anchors() const {
    constexpr std::uint32_t kIdle = kIdleAnchor >> 16;
    Anchors found;
    update(found.pairs, [](int) { return kIdle << 16 | kIdle; });
    for_each_slot([&](const Quad& a, const Quad& b) {
      update(found.pairs, [&](int at) { return add_max_halves(a.terms[at / 2], b.terms[at % 2], found.pairs[at]); });
    });
    return found;
  }

  /// The anchors, with one unit more for each negative product. Their low words are 0.
  [[nodiscard]] WAVEMMA_LANE Tile<double> raised(const Tile<double>& anchors) const {
    Tile<int> negatives{};
#pragma unroll 1
    for (int first = 0; first < count; first += kSignsInFactor) {
      const int last = min(first + kSignsInFactor, count) - 1;
      const Quad a = a_quads[last];
      const Quad b = b_quads[last];
      update(negatives, [&](int out) {
        return negatives[out] + __popc(__double2loint(a.values[row_of(out)]) ^ __double2loint(b.values[col_of(out)]));
      });
    }
    Tile<double> starts;
    update(starts, [&](int out) { return from_words(high_word(anchors[out]), negatives[out]); });
    return starts;
  }
};

template <int kUnrolled, class Quad>
WAVEMMA_LANE Slots<kUnrolled, Quad> slots_of(const Slab<Quad>& slab, int first, int count = kUnrolled) {
  return {slab.a + first, slab.b + first, count};
}

/// Rounds to nearest even, with gradual underflow. A result of zero is +0.
WAVEMMA_LANE double round_sum(const SumFormat& format, double sum) {
  const double binade = from_words(binade_word(sum, format.least_binade));
  return fma(binade, -format.anchor, fma(binade, format.anchor, sum));
}

/// What is left to do for 16-bit sums after round_sum.
WAVEMMA_LANE void narrow_sums(const SumFormat& format, Tile<double>& sums) {
  if (!format.narrow) return;
  if (format.truncates_to_bf16) {
    update(sums, [&](int out) { return truncated_to_bf16(sums[out], from_words(power_word(-126))); });
  } else {
    for_each_output([&](int out) {
      if (fabs(sums[out]) > format.largest) sums[out] = flip_sign(format.overflow, sign_of(sums[out]));
    });
  }
}

}  // namespace wavemma::gpu
