// The GPU's twins of arithmetic/rdna_steps.cpp.
#pragma once

#include "wavemma/sim/gemm/gpu/module/offsets.h"

namespace wavemma::gpu {

/// A FlooredStep. With kPairs it has two groups of two.
template <bool kPairs>
struct FlooredBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = kPairs ? 4 : 3;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const int step_slots = kPairs ? 4 : form.step_slots;
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += step_slots) {
      const Quad* const a = slab.a + first;
      const Quad* const b = slab.b + first;
      const Offsets asked = Offsets::of<4>(a, b, step_slots);
      Tile<int> offsets;
      for_each_output([&](int i, int j) {
        const int binade = binade_of(sums[i][j], form.sum.least_binade);
        offsets[i][j] = max(binade + form.accumulator_shift, asked.word(i, j));
        // Without its high word, an accumulator that vanishes is positive and far below the grid.
        const int kept = binade + 53 * kBinade <= offsets[i][j] ? 0 : high_word(sums[i][j]);
        sums[i][j] = add_down(from_words(kept, __double2loint(sums[i][j])), from_words(offsets[i][j]));
      });
      if constexpr (kPairs) {
        unrolled<2>([&](int pair) { add_pair(a + 2 * pair, b + 2 * pair, sums); });
      } else {
#pragma unroll 1
        for (int at = 0; at < step_slots; at += form.group_slots) add_group(a + at, b + at, form.group_slots, sums);
      }
      for_each_output([&](int i, int j) { sums[i][j] = round_sum(form.sum, sums[i][j] - from_words(offsets[i][j])); });
      narrow_sums(form.sum, sums);
    }
  }

 private:
  /// The larger product lies on the pair's grid, so flooring the other there changes nothing after the next floor.
  WAVEMMA_LANE static void add_pair(const Quad* a, const Quad* b, Tile<double>& sums) {
    const std::array a_quads{a[0], a[1]};
    const std::array b_quads{b[0], b[1]};
    for_each_output([&](int i, int j) {
      const double first = a_quads[0].values[i] * b_quads[0].values[j];
      sums[i][j] = add_down(fma_down(a_quads[1].values[i], b_quads[1].values[j], first), sums[i][j]);
    });
  }

  WAVEMMA_LANE static void add_group(const Quad* a, const Quad* b, int count, Tile<double>& sums) {
    const Offsets own = Offsets::of<4>(a, b, count);
    Tile<double> group;
    for_each_output([&](int i, int j) { group[i][j] = from_words(own.word(i, j)); });
    for_each_product<4>(a, b, count,
                        [&](int i, int j, double x, double y) { group[i][j] = fma_down(x, y, group[i][j]); });
    for_each_output([&](int i, int j) { sums[i][j] = add_down(group[i][j] - from_words(own.word(i, j)), sums[i][j]); });
  }
};

/// The offset has the accumulator's sign, and sums are rounded toward zero. That cuts a nudged product of the same sign
/// toward zero, and one of the other sign to one unit more: its ones' complement.
struct OnesComplementBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const auto is_flushed = [&](double x) { return (high_word(x) & kExponentField) < form.sum.flush_below; };
    if (slab.first == 0) {
      for_each_output([&](int i, int j) {
        if (is_flushed(sums[i][j])) sums[i][j] = from_words(sign_of(sums[i][j]));
      });
    }
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += 2) {
      const Offsets asked = Offsets::of<2>(slab.a + first, slab.b + first);
      const std::array a{slab.a[first], slab.a[first + 1]};
      const std::array b{slab.b[first], slab.b[first + 1]};
      unsigned farthest = 0;  // Of the sums' binades above the flushed ones; these wrap around.
      for_each_output([&](int i, int j) {
        const int own = binade_of(sums[i][j], form.sum.least_binade) + form.accumulator_shift;
        const double offset = from_words(max(own, asked.word(i, j)) | sign_of(sums[i][j]));
        double sum = add_toward_zero(sums[i][j], offset);
        unrolled<2>([&](int p) { sum = fma_toward_zero(a[p].values[i], b[p].values[j], sum); });
        sum -= offset;
        farthest = max(farthest, static_cast<unsigned>(binade_of(sum, form.sum.least_binade) - form.sum.flush_below));
        sums[i][j] = round_sum(form.sum, sum);
      });
      if (farthest < form.sum.plain_binades) continue;
      for_each_output([&](int i, int j) { sums[i][j] = is_flushed(sums[i][j]) ? 0 : sums[i][j]; });
      narrow_sums(form.sum, sums);
    }
  }
};

}  // namespace wavemma::gpu
