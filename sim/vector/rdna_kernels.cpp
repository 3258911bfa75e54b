// The vector twins of arithmetic/rdna_steps.cpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/rdna_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/sums-inl.h"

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
  // These exponent bits lift anything from 2^16 to 2^64 above 2^48, which is as good as the mark of an infinity.
  round_all([](Floats x) WAVEMMA_INLINE {
    return hn::Or(x, hn::IfThenElseZero(hn::Abs(x) > floats(kF16Largest), as_floats(ints(48 * kBinade))));
  });
}

template <Output kOutput>
void run_ones_complement(TileJob& job) {
  // Cancellation can leave a sum as small as one unit of the grid, and the next grid lies 26 bits below that.
  const Operation& op = job.datapath.operation;
  const int fraction_bits = std::min(op.a->fraction_bits + op.b->fraction_bits, kAlignmentBits - 1);
  Sums sums(job, {.bottom = Window{}.bottom + kAlignmentBits - fraction_bits});
  const PanelArrays arrays(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2) {
    const auto choose_scales = [&](int row) WAVEMMA_INLINE {
      // Only three zeros keep the scale 2^127. Its reciprocal is 0, which gives them their +0.
      const Halves asked = hn::Min(least_terms<2, 1>(RowFactors<false>(arrays, row, first), 0),
                                   halves(finest_term<kOutput>(kIdleTerm + kTermBinade)));
      const Halves c = upper_halves(sums.get(row, 0), sums.get(row, 1));
      // With c's sign in the scale, the terms that differ from it are negative, and their complement is one less.
      const Halves terms = hn::Or(limit_terms(asked, c, kAccumulatorBits), hn::And(c, halves(0x8000)));
      return Both{unpack_terms(terms, 0), unpack_terms(terms, 1)};
    };
    pipeline(rows, choose_scales, [&](int row, const Both& scales) WAVEMMA_INLINE {
      const RowFactors<false> factors(arrays, row, first);
      const Both units = for_both_halves([&](int half) WAVEMMA_INLINE {
        const Floats scale = as_floats(scales[half]);
        Ints sum = truncate(sums.get(row, half) * scale);
        unroll<2>([&](int p) WAVEMMA_INLINE {
          const Floats aligned = factors.product(p, half) * scale;
          sum = sum + (truncate(aligned) + hn::BroadcastSignBit(as_ints(aligned)));
        });
        return sum;
      });
      unroll<2>([&](int half) WAVEMMA_INLINE { sums.set(row, half, to_value<kOutput>(units[half], scales[half])); });
    });
    if constexpr (kOutput == Output::kF16) round_to_f16(sums, rows, op.saturate);
  }
  sums.store();
}

template <int kGroupSize, Output kOutput, bool kSparse>
void run_floored(TileJob& job) {
  Sums sums(job, {});
  const PanelArrays arrays(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2 * kGroupSize) {
    const auto sum_groups = [&](int row) WAVEMMA_INLINE {
      const RowFactors<kSparse> factors(arrays, row, first);
      const auto sum_group = [&](int start) WAVEMMA_INLINE {
        const Halves terms = hn::Min(least_terms<kGroupSize, 1>(factors, start), halves(kIdleTerm));
        return AlignedSum{for_both_halves([&](int half) WAVEMMA_INLINE {
                            return aligned_sum<kGroupSize, 1, true>(factors, start, half,
                                                                    as_floats(unpack_terms(terms, half)));
                          }),
                          terms};
      };
      return std::array{sum_group(0), sum_group(kGroupSize)};
    };
    pipeline(rows, sum_groups, [&](int row, const std::array<AlignedSum, 2>& groups) WAVEMMA_INLINE {
      Halves terms = hn::Min(groups[0].terms, groups[1].terms);
      if constexpr (kOutput == Output::kF16) terms = hn::Min(terms, halves(finest_term<kOutput>(0)));
      terms = limit_terms(terms, upper_halves(sums.get(row, 0), sums.get(row, 1)), kAccumulatorBits);
      const std::array shifts{binades_between(groups[0].terms, terms), binades_between(groups[1].terms, terms)};
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const Floats c = sums.get(row, half);
        const Ints scale = unpack_terms(terms, half);
        const Floats aligned_c = c * as_floats(scale);
        // As integers, the bits of the f32 from -0 to just above -1 are the least of all.
        IntMask vanishes = as_ints(aligned_c) < as_ints(floats(-1));
        if constexpr (kOutput == Output::kF16)
          vanishes = hn::And(vanishes, scale < ints(power_bits(-kF16.min_exponent())));
        Ints sum = hn::IfThenZeroElse(vanishes, truncate(hn::Floor(aligned_c)));
        unroll<2>([&](int g) WAVEMMA_INLINE {
          sum = sum + shift_down(groups[g].units[half], unpack_counts(shifts[g], half));
        });
        sums.set(row, half, to_value<kOutput>(sum, scale));
      });
    });
    if constexpr (kOutput == Output::kF16) round_to_f16(sums, rows, job.datapath.operation.saturate);
  }
  sums.store();
}

template <int kGroupSize, Output kOutput>
auto floored_for(bool sparse) {
  return sparse ? run_floored<kGroupSize, kOutput, true> : run_floored<kGroupSize, kOutput, false>;
}

template <class Model>
bool has_measured_widths(const Model* model, const Datapath& datapath) {
  return model != nullptr && model->product_bits == kAlignmentBits && model->accumulator_bits == kAccumulatorBits &&
         products_fit_f32(datapath.operation) && *datapath.d == *datapath.operation.instruction->c &&
         datapath.step_length() == datapath.arithmetic.step_length;
}

}  // namespace

TileKernel ones_complement_kernel(const Datapath& datapath) {
  const Instruction& instruction = *datapath.operation.instruction;
  if (!has_measured_widths(std::get_if<OnesComplementStep>(&datapath.arithmetic.algorithm), datapath)) return {};
  if (datapath.step_length() != 2 || instruction.sparse || instruction.scaled()) return {};
  if (*datapath.d == kF16) return {run_ones_complement<Output::kF16>, PanelForm::kAligned};
  return {*datapath.d == kF32 ? run_ones_complement<Output::kF32> : run_ones_complement<Output::kBf16>,
          PanelForm::kAligned};
}

TileKernel floored_kernel(const Datapath& datapath) {
  const auto* model = std::get_if<FlooredStep>(&datapath.arithmetic.algorithm);
  if (!has_measured_widths(model, datapath) || model->groups != 2) return {};
  const bool sparse = datapath.operation.instruction->sparse;
  if (datapath.step_length() == 8 && *datapath.d == kF32)
    return {floored_for<4, Output::kF32>(sparse), PanelForm::kAligned};
  if (datapath.step_length() != 4) return {};
  if (*datapath.d == kF16) return {floored_for<2, Output::kF16>(sparse), PanelForm::kAligned};
  return {*datapath.d == kF32 ? floored_for<2, Output::kF32>(sparse) : floored_for<2, Output::kBf16>(sparse),
          PanelForm::kAligned};
}
#else
TileKernel ones_complement_kernel(const Datapath& /*datapath*/) { return {}; }
TileKernel floored_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(ones_complement_kernel);
TileKernel select_ones_complement_kernel(const Datapath& datapath) {
  return HWY_DYNAMIC_DISPATCH(ones_complement_kernel)(datapath);
}

HWY_EXPORT(floored_kernel);
TileKernel select_floored_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(floored_kernel)(datapath); }

}  // namespace wavemma
#endif
