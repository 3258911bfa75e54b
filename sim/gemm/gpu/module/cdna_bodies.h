// The GPU's bodies for AlignedStep.
#pragma once

#include "wavemma/sim/gemm/gpu/module/anchors.h"

namespace wavemma::gpu {

WAVEMMA_LANE void discard_small_accumulators(const FastForm& form, const Tile<double>& anchors, Tile<double>& sums) {
  if (form.cutoff_binades == 0) return;
  update(sums, [&](int out) {
    return unless_cut_off(sums[out], from_words(form.sum.least_binade), anchors[out], form.cutoff_binades);
  });
}

WAVEMMA_LANE void add_accumulators(const FastForm& form, const Tile<double>& anchors, const Tile<double>& products,
                                   Tile<double>& sums) {
  const double between = form.sum.anchor - form.sum_anchor;
  const auto round = [&](double total, double binade) {
    return fma(binade, -form.sum.anchor, fma(binade, between, total));
  };
  update(sums, [&](int out) {
    return add_aligned_accumulator(sums[out], anchors[out], products[out], from_words(form.sum.least_binade),
                                   form.sum_anchor, round);
  });
}

/// One group, on the step's own grid, and no cutoff. kLength is the step's, or 0 if only the form knows it.
template <int kLength>
struct AlignedBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const int length = kLength == 0 ? form.step_slots : kLength;
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += length) {
      const auto step = slots_of<kLength == 0 ? 4 : kLength>(slab, first, length);
      const Tile<double> anchors = step.anchors().values();
      Tile<double> products = step.raised(anchors);
      add_floored(step, products);
      add_accumulators(form, anchors, products, sums);
    }
  }
};

/// With kTwo there are two groups, of a multiple of 8 slots. Registers then hold their anchors, which saves a search.
template <bool kTwo>
struct AlignedGroupsBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 3;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const auto group_at = [&](int at) { return slots_of<kTwo ? 8 : 4>(slab, at, form.group_slots); };
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += form.step_slots) {
      Anchors own = kTwo ? group_at(first).anchors() : Anchors();
      const Anchors next = kTwo ? group_at(first + form.group_slots).anchors() : Anchors();
      const Anchors common = kTwo ? larger_anchors(own, next) : slots_of<4>(slab, first, form.step_slots).anchors();
      Tile<double> products = common.values();
#pragma unroll 1
      for (int at = first; at < first + form.step_slots; at += form.group_slots, own = next) {
        if (!kTwo) own = group_at(at).anchors();
        const Tile<double> anchors = own.values(form.group_shift);
        add_group(group_at(at), anchors, group_at(at).raised(anchors), products);
      }
      discard_small_accumulators(form, common.values(), sums);
      add_accumulators(form, common.values(), products, sums);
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
      for_each_output([&](int out) { dots[out] = kBias; });
      unroll<8>([&](int at) {
        update(dots, [&](int out) { return dot_bytes(a.bytes[at][row_of(out)], b.bytes[at][col_of(out)], dots[out]); });
      });
      Tile<int> words;
      Tile<double> products;
      for_each_output([&](int out) {
        const int least = a.least_binades[row_of(out)] + b.least_binades[col_of(out)];
        int anchor = kIdleAnchor;
        unroll<5>([&](int binade) {
          if (reaches(a, b, out, binade)) anchor = least + power_word(binade) + form.product_shift;
        });
        words[out] = anchor;
        const int units = least + form.unit_shift;
        products[out] = (from_words(units, dots[out]) - from_words(units, kBias)) + from_words(anchor);
      });
      Tile<double> anchors;
      update(anchors, [&](int out) { return from_words(words[out]); });
      discard_small_accumulators(form, anchors, sums);
      add_accumulators(form, anchors, products, sums);
    }
  }

 private:
  /// Whether a product's nominal exponent is at least this far above the least.
  WAVEMMA_LANE static bool reaches(const Quad& a, const Quad& b, int out, int binade) {
    std::uint32_t products = 0;
    unroll<3>([&](int n) {
      if (binade - n >= 0 && binade - n < 3) products |= a.masks[n][row_of(out)] & b.masks[binade - n][col_of(out)];
    });
    return products != 0;
  }
};

}  // namespace wavemma::gpu
