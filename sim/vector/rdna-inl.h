// What the f64 kernels of RDNA3 and RDNA4 share. Both add a step's terms on one grid, which c or a product sets.
//
// A Model gives the length of its step, the form of its panels and its rounding mode. Its `bottom` is that of its
// Window, and its `add` turns each accumulator into the sum of the anchor, that accumulator and the step's products.

#if defined(WAVEMMA_SIM_VECTOR_RDNA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_RDNA_INL_H
#undef WAVEMMA_SIM_VECTOR_RDNA_INL_H
#else
#define WAVEMMA_SIM_VECTOR_RDNA_INL_H
#endif

#include "wavemma/sim/vector/staged-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

constexpr int kAccumulatorBits = 26;

enum class Output { kF32, kBf16, kF16 };

/// Rows whose running values stay in registers.
constexpr int kHeldRows = 2 * kStagedRows;

/// The anchor of a step: that of its products, or that of its accumulator if that is larger. RDNA3's has c's sign.
template <class Model>
HWY_INLINE Doubles common_anchor(Doubles c, Doubles of_products) {
#if WAVEMMA_AVX512
  if constexpr (Model::kLength <= 4) {
    constexpr std::int64_t kAboveC = (kWideFractionBits - kAccumulatorBits) * kWideBinade;
    // This keeps c's fraction, whose last bit is worth 2^29 grid units in the anchor. The sum moves the anchor by less
    // than that, and kOffset keeps it from falling below a power of two.
    constexpr std::int64_t kOffset = Model::kLength == 2 ? 3 << (kAccumulatorBits - 1) : 1 << kAccumulatorBits;
    constexpr int kLargerMagnitudeWithFirstSign = 3;
    const Doubles of_c = as_doubles(as_longs(c) + longs(kAboveC + kOffset));
    return Doubles{_mm512_range_pd(of_c.raw, of_products.raw, kLargerMagnitudeWithFirstSign)};
  }
#endif
  const Doubles anchor = hn::Max(anchor_for(binade_of(c), kAccumulatorBits), of_products);
  return Model::kForm == PanelForm::kNudged ? hn::CopySignToAbs(anchor, c) : anchor;
}

inline int held_rows(const TileJob& job) { return (job.rows + kHeldRows - 1) / kHeldRows * kHeldRows; }

/// What only some kernels need in a step.
struct Limits {
  Halves finest_terms;
  Doubles vanishing_anchor;  ///< The least beside which c can vanish.
  /// Kept by a Model that lets no c vanish. As an integer, the least of all doubles is the negative one nearest zero.
  Longs least_c;
};

/// Takes a few rows at a time through the steps of these products. `finish` rounds a sum. With kSkipsRows it saves half
/// the work for one row, at a cost to whole tiles.
template <class Model, bool kGeneral, bool kSkipsRows, class PanelFactors, class Tile, class Finish>
HWY_INLINE void run_steps(const PanelFactors& panels, int rows, int first, int end, const Tile& before, Tile& after,
                          Limits& limits, const Finish& finish) {
  const auto step = [&](const auto& factors, Staged& c) WAVEMMA_INLINE {
    const auto terms = each<kStagedRows>([&](int r) WAVEMMA_INLINE {
      const Halves greatest = greatest_terms<Model::kLength>(factors, r, 0);
      return kGeneral ? greater_terms(greatest, limits.finest_terms) : greatest;
    });
    const Staged anchors = each<kStaged>([&](int i) WAVEMMA_INLINE {
      return common_anchor<Model>(c[i], unpack_anchors(terms[i / kQuarters], i % kQuarters));
    });
    Model::template add<kGeneral>(factors, anchors, limits, c);
    unroll<kStaged>([&](int i) WAVEMMA_INLINE { c[i] = c[i] - anchors[i]; });
    unroll<kStaged>([&](int i) WAVEMMA_INLINE { c[i] = finish(c[i]); });
  };
  for (std::size_t row = 0; std::cmp_less(row, rows); row += kHeldRows) {
    const auto load = [&](std::size_t top) WAVEMMA_INLINE {
      return each<kStaged>([&](int i) WAVEMMA_INLINE { return before.get(top + i / kQuarters, i % kQuarters); });
    };
    Staged upper = load(row);
    Staged lower = load(row + kStagedRows);
    const bool has_lower = !kSkipsRows || std::cmp_less(row + kStagedRows, rows);
    for (int p = first; p < end; p += Model::kLength) {
      step(panels.below(row).from(p), upper);
      if (has_lower) step(panels.below(row + kStagedRows).from(p), lower);
    }
    unroll<kStaged>([&](int i) WAVEMMA_INLINE {
      after.set(row + i / kQuarters, i % kQuarters, upper[i]);
      after.set(row + kStagedRows + i / kQuarters, i % kQuarters, lower[i]);
    });
  }
}

/// For an f32 or bf16 result that cannot overflow. Unless it kFlushes, none can be subnormal, and no step of RDNA3 has
/// only zeros, whose complements would leave something tiny.
template <class Model, Output kOutput, bool kSparse, bool kFlushes>
bool run_in_range(const TileJob& job) {
  Sums sums(job, held_rows(job));
  if (!sums.enter_window(kFlushes ? kF32.min_exponent() - kF32.fraction_bits : Model::bottom(job.datapath.operation)))
    return false;
  WidenedSums tile(sums);
  const auto finish = [](Doubles sum) WAVEMMA_INLINE {
    Doubles rounded = round_to_24_bits<true>(sum);
    if constexpr (kFlushes) rounded = hn::IfThenElseZero(hn::Abs(sum) >= doubles(0x1.ffffffp-127), rounded);
    return kOutput == Output::kBf16 ? hn::And(rounded, as_doubles(longs(-(kWideBinade >> kBf16.fraction_bits))))
                                    : rounded;
  };
  Limits limits{halves(0), doubles(0), longs(0)};
  // Folded panels need more loads, and a single row a branch. The usual tile gets a loop with neither.
  constexpr bool kHasCopy = !kSparse && !kFlushes;
  if (kHasCopy && !job.a.folded && job.rows > kStagedRows) {
    run_steps<Model, false, !kHasCopy>(Factors<double, kSparse, !kHasCopy>(job), job.rows, 0, job.a.depth, tile, tile,
                                       limits, finish);
  } else {
    run_steps<Model, false, true>(Factors<double, kSparse>(job), job.rows, 0, job.a.depth, tile, tile, limits, finish);
  }
  const double coarsest_grid = wide_power(job.a.bounds.top + job.b.bounds.top - kAlignmentBits);
  if (!hn::AllFalse(kLongs, limits.least_c < as_longs(doubles(-coarsest_grid)))) return false;
  sums.store();
  return true;
}

template <class Model, bool kSparse>
bool run_any(const TileJob& job) {
  constexpr bool kIsRdna3 = Model::kForm == PanelForm::kNudged;
  constexpr int kBelowAll = -300;
  // A bf16 result is the f32 one without its low half.
  const Format& format = *job.datapath.d == kBf16 ? kF32 : *job.datapath.d;
  const bool flushes = kIsRdna3 && format == kF32;
  const int min_exponent = flushes ? kBelowAll : format.min_exponent();
  Rounder round(format.fraction_bits, min_exponent);
  const Doubles least_kept = doubles(wide_power(flushes ? kF32.min_exponent() : kBelowAll));
  Limits limits{halves(anchor_term(min_exponent - kAccumulatorBits)),
                doubles(wide_power(kWideFractionBits + min_exponent + 1)), longs(0)};

  Sums sums(job, held_rows(job));
  for (int at = 0; flushes && at < sums.size(); at += kLanes) {
    const Floats c = sums.get(at);
    sums.set(at, hn::IfThenElse(hn::Abs(c) < floats(0x1p-126F), hn::And(c, hn::SignBit(kFloats)), c));
  }
  const auto finish = [&](Doubles sum) WAVEMMA_INLINE {
    const Doubles rounded = round(sum);
    return kIsRdna3 ? hn::IfThenElseZero(hn::Abs(rounded) >= least_kept, rounded) : rounded;
  };
  run_general(job, sums, {Model::kForm, &format}, round, *job.datapath.d == kBf16,
              [&](int first, int end, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
                run_steps<Model, true, true>(Factors<double, kSparse>(job), job.rows, first, end, before, after, limits,
                                             finish);
              });
  return true;
}

template <class Model, bool kSparse>
TileKernel general_kernel() {
  return {.run = run_any<Model, kSparse>, .form = Model::kForm, .mode = Model::kMode};
}

template <class Model, bool kSparse, bool kFlushes = false>
TileKernel in_range_kernel(const Datapath& datapath, Window window) {
  TileKernel kernel{.form = Model::kForm, .window = window, .mode = Model::kMode};
  if (*datapath.d == kF32) kernel.run = run_in_range<Model, Output::kF32, kSparse, kFlushes>;
  if constexpr (Model::kLength <= 4) {
    if (*datapath.d == kBf16) kernel.run = run_in_range<Model, Output::kBf16, kSparse, kFlushes>;
  }
  return kernel;
}

template <class Model>
bool has_measured_widths(const Model* model, const Datapath& datapath) {
  return model != nullptr && model->product_bits == kAlignmentBits && model->accumulator_bits == kAccumulatorBits &&
         products_fit_f32(datapath.operation) && *datapath.d == *datapath.operation.instruction->c &&
         datapath.step_length() == datapath.arithmetic.step_length;
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
