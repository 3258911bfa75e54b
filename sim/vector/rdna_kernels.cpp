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

/// units / scale in the output's format; never -0. `overflow` replaces an f16 magnitude beyond the largest.
template <Output kOutput>
HWY_INLINE Floats round_result(Ints units, Ints scale, Floats overflow) {
  if constexpr (kOutput == Output::kF16) {
    // Fold the low bits of a sum that f32 cannot hold into one, so that it is rounded only once.
    const Ints folded = hn::And(hn::Or(units, hn::And(units, ints(31)) + ints(31)), ints(~31));
    units = hn::IfThenElse(hn::Abs(units) > ints(1 << 24), folded, units);
    const Floats sum = hn::ConvertTo(kFloats, units) * reciprocal_of_power(scale);
    const Floats binade = hn::Max(hn::And(sum, as_floats(ints(kExponentMask))), floats(0x1p-14F));
    const Floats shifter = floats(0x1.8p13F);
    const Floats rounded = hn::NegMulAdd(binade, shifter, hn::MulAdd(binade, shifter, sum));
    return hn::IfThenElse(hn::Abs(rounded) > floats(kF16Largest), hn::CopySignToAbs(overflow, rounded), rounded);
  } else {
    const Floats sum = hn::MulAdd(hn::ConvertTo(kFloats, units), reciprocal_of_power(scale), floats(0));
    return kOutput == Output::kBf16 ? hn::And(sum, as_floats(ints(0xffff0000))) : sum;
  }
}

HWY_INLINE Floats f16_overflow(const TileJob& job) {
  return floats(job.datapath.operation.saturate ? kF16Largest : kF16InfinityMark);
}

template <Output kOutput>
void run_ones_complement(TileJob& job) {
  // Cancellation can leave a sum as small as one unit of the grid, and the next grid lies 26 bits below that.
  const Operation& op = job.datapath.operation;
  const int fraction_bits = std::min(op.a->fraction_bits + op.b->fraction_bits, kAlignmentBits - 1);
  Sums sums(job, {.bottom = Window{}.bottom + kAlignmentBits - fraction_bits});
  const RowFactors<false> all_factors(job);
  const Floats overflow = f16_overflow(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2) {
    for (int row = 0; row < rows; ++row) {
      const RowFactors<false> factors = all_factors.at(row, first);
      // Only three zeros keep the scale 2^127. Its reciprocal is 0, which gives them their +0.
      const Halves terms =
          hn::Min(least_terms<2, 1>(factors, 0), halves(finest_term<kOutput>(kIdleTerm + kTermBinade)));
      WAVEMMA_UNROLL
      for (int half = 0; half < 2; ++half) {
        const Floats c = sums.get(row, half);
        // With c's sign in the scale, the terms that differ from it are negative, and their complement is one less.
        const Ints scale =
            hn::Or(limit_scale(unpack_terms(terms, half), c, kAccumulatorBits), hn::And(as_ints(c), ints(kSignBit)));
        Ints units = truncate(c * as_floats(scale));
        WAVEMMA_UNROLL
        for (int p = 0; p < 2; ++p) {
          const Floats aligned = factors.product(p, half) * as_floats(scale);
          units = units + (truncate(aligned) + hn::BroadcastSignBit(as_ints(aligned)));
        }
        sums.set(row, half, round_result<kOutput>(units, scale, overflow));
      }
    }
  }
  sums.store();
}

/// A step's two groups, each summed on its own grid.
struct GroupSums {
  std::array<std::array<Ints, 2>, 2> units;
  std::array<Halves, 2> terms;
};

template <int kGroupSize, Output kOutput, bool kSparse>
void run_floored(TileJob& job) {
  Sums sums(job, {});
  const RowFactors<kSparse> all_factors(job);
  const Floats overflow = f16_overflow(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += 2 * kGroupSize) {
    std::array<GroupSums, kTileRows> groups;
    for (int row = 0; row < rows; ++row) {
      const RowFactors<kSparse> factors = all_factors.at(row, first);
      WAVEMMA_UNROLL
      for (int g = 0; g < 2; ++g) {
        const Halves terms = hn::Min(least_terms<kGroupSize, 1>(factors, g * kGroupSize), halves(kIdleTerm));
        groups[row].terms[g] = terms;
        WAVEMMA_UNROLL
        for (int half = 0; half < 2; ++half) {
          groups[row].units[g][half] =
              aligned_sum<kGroupSize, 1, true>(factors, g * kGroupSize, half, as_floats(unpack_terms(terms, half)));
        }
      }
    }
    for (int row = 0; row < rows; ++row) {
      Halves terms = hn::Min(groups[row].terms[0], groups[row].terms[1]);
      if constexpr (kOutput == Output::kF16) terms = hn::Min(terms, halves(finest_term<kOutput>(kIdleTerm)));
      WAVEMMA_UNROLL
      for (int half = 0; half < 2; ++half) {
        const Floats c = sums.get(row, half);
        const Ints scale = limit_scale(unpack_terms(terms, half), c, kAccumulatorBits);
        const Floats aligned_c = c * as_floats(scale);
        auto vanishes = hn::Abs(aligned_c) < floats(1);
        if constexpr (kOutput == Output::kF16) vanishes = hn::And(vanishes, as_floats(scale) < floats(0x1p14F));
        Ints units = truncate(hn::IfThenZeroElse(vanishes, hn::Floor(aligned_c)));
        WAVEMMA_UNROLL
        for (int g = 0; g < 2; ++g) {
          units = units + shift_down(groups[row].units[g][half],
                                     binades_between(unpack_terms(groups[row].terms[g], half), scale));
        }
        sums.set(row, half, round_result<kOutput>(units, scale, overflow));
      }
    }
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

Kernel ones_complement_kernel(const Datapath& datapath) {
  const Instruction& instruction = *datapath.operation.instruction;
  if (!has_measured_widths(std::get_if<OnesComplementStep>(&datapath.arithmetic.algorithm), datapath)) return {};
  if (datapath.step_length() != 2 || instruction.sparse || instruction.scaled()) return {};
  if (*datapath.d == kF16) return {run_ones_complement<Output::kF16>, PanelForm::kAligned};
  return {*datapath.d == kF32 ? run_ones_complement<Output::kF32> : run_ones_complement<Output::kBf16>,
          PanelForm::kAligned};
}

Kernel floored_kernel(const Datapath& datapath) {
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
Kernel ones_complement_kernel(const Datapath& /*datapath*/) { return {}; }
Kernel floored_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(ones_complement_kernel);
Kernel select_ones_complement_kernel(const Datapath& datapath) {
  return HWY_DYNAMIC_DISPATCH(ones_complement_kernel)(datapath);
}

HWY_EXPORT(floored_kernel);
Kernel select_floored_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(floored_kernel)(datapath); }

}  // namespace wavemma
#endif
