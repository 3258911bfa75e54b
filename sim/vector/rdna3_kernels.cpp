// The vector twins of OnesComplementStep.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/rdna3_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/rdna-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

struct OnesComplement {
  static constexpr int kLength = 2;
  static constexpr PanelForm kForm = PanelForm::kNudged;
  static constexpr FloatMode kMode = FloatMode::kTowardZero;

  /// Cancellation can leave a sum as small as one unit of the grid, and the next grid lies 26 bits below that.
  static int bottom(const Operation& op) {
    return Window{}.bottom + kAlignmentBits - std::min(op.a->fraction_bits + op.b->fraction_bits, kAlignmentBits - 1);
  }

  template <bool kGeneral, class StepFactors>
  static HWY_INLINE void add(const StepFactors& factors, const Staged& anchors, Limits& /*limits*/, Staged& c) {
    add_ones_complement(group_of<kLength>(factors), anchors, c);
  }
};

#if !WAVEMMA_AVX512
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

/// In f32 and i32. The steps are so short that the f64 kernel is faster only with AVX-512's own roundings.
template <Output kOutput>
bool run_ones_complement_narrow(const TileJob& job) {
  Sums sums(job);
  if (!sums.enter_window(OnesComplement::bottom(job.datapath.operation))) return false;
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
      return std::array{unpack_terms(terms, 0), unpack_terms(terms, 1)};
    };
    pipeline(rows, choose_scales, [&](int row, const std::array<Ints, 2>& scales) WAVEMMA_INLINE {
      const auto units = each<2>([&](int half) WAVEMMA_INLINE {
        const Floats scale = as_floats(scales[half]);
        Ints sum = truncate(sums.get(row, half) * scale);
        unroll<2>([&](int p) WAVEMMA_INLINE {
          const Floats aligned = factors.below(row).product(0, p, half) * scale;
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

#endif

}  // namespace

TileKernels rdna3_kernels(const Datapath& datapath) {
  if (!has_measured_widths(std::get_if<OnesComplementStep>(&datapath.arithmetic.algorithm), datapath)) return {};
  const Instruction& instruction = *datapath.operation.instruction;
  if (datapath.step_length() != 2 || instruction.sparse || instruction.scaled()) return {};
  TileKernels kernels{.list = {TileKernel(), {}, general_kernel<OnesComplement, false>()}, .fold = true};
  const int bottom = OnesComplement::bottom(datapath.operation);
#if WAVEMMA_AVX512
  kernels.list[0] = in_range_kernel<OnesComplement, false>(datapath, {.bottom = bottom, .takes_zeros = false});
#else
  kernels.list[0] = {
      .run = *datapath.d == kF32 ? run_ones_complement_narrow<Output::kF32> : run_ones_complement_narrow<Output::kBf16>,
      .form = PanelForm::kNarrow,
      .window = Window{.bottom = bottom, .narrow = true}};
  // Larger products could bring an f16 infinity back into range.
  if (*datapath.d == kF16)
    kernels.list[0] = {.run = run_ones_complement_narrow<Output::kF16>,
                       .form = PanelForm::kNarrow,
                       .window = Window{.top = 34, .bottom = bottom, .narrow = true}};
#endif
  kernels.list[1] = in_range_kernel<OnesComplement, false, true>(datapath, {.bottom = 2 * kZeroExponent});
  return kernels;
}
#else
TileKernels rdna3_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(rdna3_kernels);
TileKernels select_rdna3_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(rdna3_kernels)(datapath); }

}  // namespace wavemma
#endif
