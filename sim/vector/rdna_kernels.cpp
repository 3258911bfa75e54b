// The vector twins of arithmetic/rdna_steps.cpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/rdna_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr int kAccumulatorBits = 26;

enum class Output { kF32, kBf16, kF16 };

/// The scale of the finest grid: 2^-40 for f16 results.
template <Output kOutput>
constexpr int finest_term(int otherwise) {
  return kOutput == Output::kF16 ? (127 + kAccumulatorBits - kF16.min_exponent()) * kTermBinade : otherwise;
}

/// units / scale as an f32 that rounds to the output's format as the exact quotient would; never -0.
template <Output kOutput>
HWY_INLINE Floats to_value(Ints units, Ints scale) {
  if constexpr (kOutput == Output::kF16) {
    // Fold the low bits of a sum that f32 cannot hold into one, so that it is rounded only once.
    const Ints low_bits = hn::IfThenElseZero(hn::Abs(units) > ints(1 << 24), ints(31));
    units = hn::AndNot(low_bits, hn::Or(units, hn::And(units, low_bits) + low_bits));
  }
  const Floats value = hn::MulAdd(hn::ConvertTo(kFloats, units), reciprocal_of_power(scale), floats(0));
  return kOutput == Output::kBf16 ? hn::And(value, as_floats(ints(0xffff0000))) : value;
}

/// Rounds each running value to f16.
HWY_INLINE void round_to_f16(Sums& sums, int rows, bool saturate) {
  const auto round_all = [&](const auto& limit) WAVEMMA_INLINE {
    for (int row = 0; row < rows; ++row) {
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const Floats sum = sums.get(row, half);
        const Floats binade = hn::Max(hn::And(sum, as_floats(ints(kExponentMask))), floats(0x1p-14F));
        const Floats shifter = floats(0x1.8p13F);
        sums.set(row, half, limit(hn::NegMulAdd(binade, shifter, hn::MulAdd(binade, shifter, sum))));
      });
    }
  };
  if (saturate)
    return round_all([](Floats x)
                         WAVEMMA_INLINE { return hn::Max(hn::Min(x, floats(kF16Largest)), floats(-kF16Largest)); });
  // These exponent bits lift anything from 2^16 to 2^64 above 2^48, where no products can bring it back: an infinity.
  round_all([](Floats x) WAVEMMA_INLINE {
    return hn::Or(x, hn::IfThenElseZero(hn::Abs(x) > floats(kF16Largest), as_floats(ints(48 * kBinade))));
  });
}

/// Cancellation can leave a sum as small as one unit of the grid, and the next grid lies 26 bits below that.
int narrow_bottom(const Operation& op) {
  return Window{}.bottom + kAlignmentBits - std::min(op.a->fraction_bits + op.b->fraction_bits, kAlignmentBits - 1);
}

/// RDNA3 in f32 and i32. Its steps are so short that the f64 kernel is faster only with AVX-512's own roundings.
template <Output kOutput>
bool run_ones_complement_narrow(const TileJob& job) {
  Sums sums(job);
  if (!sums.enter_window(narrow_bottom(job.datapath.operation))) return false;
  const Factors<float, false> panels(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2) {
    const auto factors = panels.from(first);
    const auto choose_scales = [&](int row) WAVEMMA_INLINE {
      // Only three zeros keep the scale 2^127. Its reciprocal is 0, which gives them their +0.
      const Halves asked =
          hn::Min(least_terms<2, 1>(factors, row, 0), halves(finest_term<kOutput>(kIdleTerm + kTermBinade)));
      const Halves c = upper_halves(sums.get(row, 0), sums.get(row, 1));
      // With c's sign in the scale, the terms that differ from it are negative, and their complement is one less.
      const Halves terms = hn::Or(limit_terms(asked, c, kAccumulatorBits), hn::And(c, halves(0x8000)));
      return Both{unpack_terms(terms, 0), unpack_terms(terms, 1)};
    };
    pipeline(rows, choose_scales, [&](int row, const Both& scales) WAVEMMA_INLINE {
      const Both units = for_both_halves([&](int half) WAVEMMA_INLINE {
        const Floats scale = as_floats(scales[half]);
        Ints sum = truncate(sums.get(row, half) * scale);
        unroll<2>([&](int p) WAVEMMA_INLINE {
          const Floats aligned = factors.product(row, p, half) * scale;
          sum = sum + (truncate(aligned) + hn::BroadcastSignBit(as_ints(aligned)));
        });
        return sum;
      });
      unroll<2>([&](int half) WAVEMMA_INLINE { sums.set(row, half, to_value<kOutput>(units[half], scales[half])); });
    });
    if constexpr (kOutput == Output::kF16) round_to_f16(sums, rows, job.datapath.operation.saturate);
  }
  sums.store();
  return true;
}

/// The format that a step rounds to. A bf16 result is the f32 one without its low half.
const Format& rounded_format(const Datapath& datapath) { return *datapath.d == kBf16 ? kF32 : *datapath.d; }

/// The anchor of a step: that of its products, or that of its accumulator if that is larger. It has c's sign.
template <int kLength>
HWY_INLINE Doubles common_anchor(Doubles c, Doubles of_products) {
  // The sum of c and four products spans less than c's last bit does in the anchor, so that a small offset keeps the
  // sum within the binade. Longer steps start in its middle.
  constexpr std::int64_t kOffset = kLength == 2 ? 3 << (kAccumulatorBits - 1) : 1 << kAccumulatorBits;
  const Longs bits = kLength <= 4 ? as_longs(c) + longs((kWideFractionBits - kAccumulatorBits) * kWideBinade + kOffset)
                                  : hn::And(as_longs(c), longs(-kWideBinade)) +
                                        longs((kWideFractionBits - kAccumulatorBits) * kWideBinade + kWideBinade / 2);
#if WAVEMMA_AVX512
  constexpr int kLargerMagnitudeWithFirstSign = 3;
  return Doubles{_mm512_range_pd(as_doubles(bits).raw, of_products.raw, kLargerMagnitudeWithFirstSign)};
#else
  return hn::CopySignToAbs(hn::Max(hn::Abs(as_doubles(bits)), of_products), c);
#endif
}

/// The greatest of the wide terms of kCount products.
template <int kCount, class StepFactors>
HWY_INLINE Halves greatest_terms(const StepFactors& factors, int row, int first) {
  if constexpr (kCount == 1) {
    return factors.terms(row, first);
  } else {
    return greater_terms(greatest_terms<kCount / 2>(factors, row, first),
                         greatest_terms<kCount / 2>(factors, row, first + kCount / 2));
  }
}

/// RDNA3, under FloatMode::kTowardZero: beside an anchor of c's sign, that cuts down the terms of the other sign.
struct OnesComplement {
  static constexpr int kLength = 2;
  static constexpr PanelForm kForm = PanelForm::kNudged;
  static constexpr FloatMode kMode = FloatMode::kTowardZero;
  /// What is too small is flushed, so any products will do.
  static constexpr Window kWindow{.bottom = 2 * kZeroExponent};
  static constexpr int kLeastC = kF32.min_exponent();

  template <class StepFactors>
  static HWY_INLINE Doubles sum(const StepFactors& factors, int row, int q, Doubles c, Doubles anchor,
                                Doubles /*finest*/, bool /*general*/) {
    Doubles total = anchor + c;
    unroll<kLength>([&](int p)
                        WAVEMMA_INLINE { total = hn::MulAdd(factors.a(row, p, q), factors.b(row, p, q), total); });
    return total - anchor;
  }
};

/// RDNA4, under FloatMode::kDown.
template <int kGroupSize>
struct Floored {
  static constexpr int kLength = 2 * kGroupSize;
  static constexpr PanelForm kForm = PanelForm::kWide;
  static constexpr FloatMode kMode = FloatMode::kDown;
  static constexpr Window kWindow{};
  static constexpr int kLeastC = kWindow.bottom + kF32.fraction_bits;

  /// In a `general` kernel c does not vanish beside an anchor below `finest`.
  template <class StepFactors>
  static HWY_INLINE Doubles sum(const StepFactors& factors, int row, int q, Doubles c, Doubles anchor, Doubles finest,
                                bool general) {
#if WAVEMMA_AVX512
    WideMask vanishes =
        Doubles{_mm512_add_round_pd(anchor.raw, c.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)} == anchor;
#else
    WideMask vanishes = hn::Abs(anchor) + hn::Abs(c) == hn::Abs(anchor);
#endif
    if (general) vanishes = hn::And(vanishes, hn::Abs(anchor) >= finest);
    Doubles total = hn::IfThenElse(vanishes, anchor, anchor + c);
    unroll<2>([&](int g) WAVEMMA_INLINE { total = total + group_sum(factors, row, q, g * kGroupSize); });
    return total - anchor;
  }

  template <class StepFactors>
  static HWY_INLINE Doubles group_sum(const StepFactors& factors, int row, int q, int first) {
    // A pair's larger product lies on the pair's grid, and the common grid is no finer. So one cut of their sum does.
    if constexpr (kGroupSize == 2)
      return hn::MulAdd(factors.a(row, first, q), factors.b(row, first, q), factors.product(row, first + 1, q));
    const Doubles anchor = unpack_anchors(greatest_terms<kGroupSize>(factors, row, first), q);
    Doubles total = anchor;
    unroll<kGroupSize>([&](int p) WAVEMMA_INLINE {
      total = hn::MulAdd(factors.a(row, first + p, q), factors.b(row, first + p, q), total);
    });
    return total - anchor;
  }
};

/// One step of each row. `finish` rounds a sum.
template <class Model, bool kGeneral, class StepFactors, class Finish>
HWY_INLINE void run_rows(const StepFactors& factors, int rows, Halves finest_terms, Doubles finest,
                         const WideTile& before, WideTile& after, const Finish& finish) {
  pipeline(
      rows,
      [&](int row) WAVEMMA_INLINE {
        Halves terms = greatest_terms<Model::kLength>(factors, row, 0);
        if constexpr (kGeneral) terms = greater_terms(terms, finest_terms);
        return terms;
      },
      [&](int row, Halves terms) WAVEMMA_INLINE {
        return for_each_quarter([&](int q) WAVEMMA_INLINE {
          const Doubles c = before.get(row, q);
          return Model::sum(factors, row, q, c, common_anchor<Model::kLength>(c, unpack_anchors(terms, q)), finest,
                            kGeneral);
        });
      },
      [&](int row, const Quarters& sums)
          WAVEMMA_INLINE { unroll<kQuarters>([&](int q) WAVEMMA_INLINE { after.set(row, q, finish(sums[q])); }); });
}

template <class Model, bool kSparse, bool kFolds = true>
using ModelFactors = Factors<double, kSparse, Model::kLength <= 4 ? Model::kLength : 0, kFolds>;

/// For an f32 or bf16 result that can neither overflow nor be subnormal.
template <class Model, Output kOutput, bool kSparse>
bool run_in_range(const TileJob& job) {
  Sums sums(job);
  if (!sums.enter_window(Model::kLeastC - kF32.fraction_bits)) return false;
  WideTile tile;
  tile.read(sums);
  const ModelFactors<Model, kSparse> panels(job);
  for (int first = 0, depth = job.a.depth, rows = job.rows; first < depth; first += Model::kLength) {
    run_rows<Model, false>(panels.from(first), rows, halves(0), doubles(0), tile, tile, [](Doubles sum) WAVEMMA_INLINE {
      Doubles rounded = round_to_24_bits(sum);
      // The complements of zero products leave something far below f32's range.
      if constexpr (Model::kForm == PanelForm::kNudged)
        rounded = hn::IfThenElseZero(hn::Abs(sum) >= doubles(0x1.ffffffp-127), rounded);
      return kOutput == Output::kBf16 ? hn::And(rounded, as_doubles(longs(-(kWideBinade >> kBf16.fraction_bits))))
                                      : rounded;
    });
  }
  tile.write(sums, false);
  sums.store();
  return true;
}

template <class Model, bool kSparse>
bool run_any(const TileJob& job) {
  const Format& format = rounded_format(job.datapath);
  const bool flushes = Model::kForm == PanelForm::kNudged && format == kF32;
  const bool truncates = *job.datapath.d == kBf16;
  const int min_exponent = flushes ? -300 : format.min_exponent();
  const Rounder round(format.fraction_bits, min_exponent);
  const Doubles least_kept = doubles(wide_power(flushes ? kF32.min_exponent() : -300));
  const Halves finest_terms = halves(anchor_term(min_exponent - kAccumulatorBits));
  const Doubles finest = doubles(wide_power(kWideFractionBits + min_exponent + 1));
  const ModelFactors<Model, kSparse> panels(job);

  Sums sums(job);
  for (int at = 0; flushes && at < sums.size(); at += kLanes) {
    const Floats c = sums.get(at);
    sums.set(at, hn::IfThenElse(hn::Abs(c) < floats(0x1p-126F), hn::And(c, hn::SignBit(kFloats)), c));
  }
  const auto step = [&](int first, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
    run_rows<Model, true>(
        panels.from(first), job.rows, finest_terms, finest, before, after, [&](Doubles sum) WAVEMMA_INLINE {
          const Doubles rounded = round(sum);
          return Model::kForm == PanelForm::kNudged ? hn::IfThenElseZero(hn::Abs(rounded) >= least_kept, rounded)
                                                    : rounded;
        });
  };
  run_general(job, sums, {Model::kForm, &format}, truncates, step, [&](WideTile& tile) WAVEMMA_INLINE {
    const Rounder to_bf16(kBf16.fraction_bits, kBf16.min_exponent());
    for (int row = 0; truncates && row < job.rows; ++row) {
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        tile.set(row, q, hn::IfThenZeroElse(tile.get(row, q) == doubles(0), to_bf16.truncate(tile.get(row, q))));
      });
    }
  });
  return true;
}

template <class Model, bool kSparse>
TileKernels wide_kernels(const Datapath& datapath) {
  TileKernels kernels{.fold = true};
  TileKernel& fast = kernels.list.front() = {.form = Model::kForm, .window = Model::kWindow, .mode = Model::kMode};
  if constexpr (WAVEMMA_AVX512 || Model::kForm != PanelForm::kNudged) {
    if (*datapath.d == kF32) fast.run = run_in_range<Model, Output::kF32, kSparse>;
    if constexpr (Model::kLength <= 4) {
      if (*datapath.d == kBf16) fast.run = run_in_range<Model, Output::kBf16, kSparse>;
    }
  }
  kernels.list.back() = {.run = run_any<Model, kSparse>, .form = Model::kForm, .mode = Model::kMode};
  return kernels;
}

template <class Model>
bool has_measured_widths(const Model* model, const Datapath& datapath) {
  return model != nullptr && model->product_bits == kAlignmentBits && model->accumulator_bits == kAccumulatorBits &&
         products_fit_f32(datapath.operation) && *datapath.d == *datapath.operation.instruction->c &&
         datapath.step_length() == datapath.arithmetic.step_length;
}

TileKernels ones_complement_kernels(const Datapath& datapath) {
  const Instruction& instruction = *datapath.operation.instruction;
  if (datapath.step_length() != 2 || instruction.sparse || instruction.scaled()) return {};
  TileKernels kernels = wide_kernels<OnesComplement, false>(datapath);
  TileKernel narrow{.form = PanelForm::kNarrow, .window = Window{.bottom = narrow_bottom(datapath.operation)}};
  if (*datapath.d == kF16 && *datapath.operation.a == kF16) narrow.run = run_ones_complement_narrow<Output::kF16>;
  if constexpr (!WAVEMMA_AVX512) {
    if (*datapath.d == kF32) narrow.run = run_ones_complement_narrow<Output::kF32>;
    if (*datapath.d == kBf16) narrow.run = run_ones_complement_narrow<Output::kBf16>;
  }
  if (narrow.run != nullptr) kernels.list.front() = narrow;
  return kernels;
}

}  // namespace

TileKernels rdna_kernels(const Datapath& datapath) {
  if (has_measured_widths(std::get_if<OnesComplementStep>(&datapath.arithmetic.algorithm), datapath))
    return ones_complement_kernels(datapath);
  const auto* model = std::get_if<FlooredStep>(&datapath.arithmetic.algorithm);
  if (!has_measured_widths(model, datapath) || model->groups != 2) return {};
  const bool sparse = datapath.operation.instruction->sparse;
  if (datapath.step_length() == 4)
    return sparse ? wide_kernels<Floored<2>, true>(datapath) : wide_kernels<Floored<2>, false>(datapath);
  if (datapath.step_length() == 8)
    return sparse ? wide_kernels<Floored<4>, true>(datapath) : wide_kernels<Floored<4>, false>(datapath);
  return {};
}
#else
TileKernels rdna_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(rdna_kernels);
TileKernels select_rdna_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(rdna_kernels)(datapath); }

}  // namespace wavemma
#endif
