// The GPU's bodies for RDNA's steps.
#pragma once

#include "wavemma/sim/gemm/gpu/module/anchors.h"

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
      const Anchors asked = slots_of<4>(slab, first, step_slots).anchors();
      Tile<int> anchors;
      for_each_output([&](int out) {
        const int binade = binade_word(sums[out], form.sum.least_binade);
        anchors[out] = max(binade + form.accumulator_shift, asked.word(out));
        // Without its high word, an accumulator that vanishes is positive and far below the grid.
        const int kept = binade + 53 * kBinade <= anchors[out] ? 0 : high_word(sums[out]);
        sums[out] = add_down(from_words(kept, __double2loint(sums[out])), from_words(anchors[out]));
      });
      if constexpr (kPairs) {
        unroll<2>([&](int pair) { add_floored_pair(slots_of<2>(slab, first + 2 * pair), sums); });
      } else {
#pragma unroll 1
        for (int at = first; at < first + step_slots; at += form.group_slots) {
          const auto group = slots_of<4>(slab, at, form.group_slots);
          const Tile<double> own = group.anchors().values();
          add_group(group, own, own, sums);
        }
      }
      update(sums, [&](int out) { return round_sum(form.sum, sums[out] - from_words(anchors[out])); });
      narrow_sums(form.sum, sums);
    }
  }
};

struct OnesComplementBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const auto is_flushed = [&](double x) { return (high_word(x) & kExponentField) < form.sum.flush_below; };
    if (slab.first == 0) {
      for_each_output([&](int out) {
        if (is_flushed(sums[out])) sums[out] = from_words(sign_of(sums[out]));
      });
    }
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += 2) {
      const auto pair = slots_of<2>(slab, first);
      const Anchors asked = pair.anchors();
      Tile<double> anchors;
      update(anchors, [&](int out) {
        const int own = binade_word(sums[out], form.sum.least_binade) + form.accumulator_shift;
        return from_words(max(own, asked.word(out)) | sign_of(sums[out]));
      });
      add_ones_complement(pair, anchors, sums);
      unsigned farthest = 0;  // Of the sums' binades above the flushed ones; these wrap around.
      update(sums, [&](int out) {
        const double sum = sums[out] - anchors[out];
        farthest = max(farthest, static_cast<unsigned>(binade_word(sum, form.sum.least_binade) - form.sum.flush_below));
        return round_sum(form.sum, sum);
      });
      if (farthest < form.sum.plain_binades) continue;
      for_each_output([&](int out) { sums[out] = is_flushed(sums[out]) ? 0 : sums[out]; });
      narrow_sums(form.sum, sums);
    }
  }
};

}  // namespace wavemma::gpu
