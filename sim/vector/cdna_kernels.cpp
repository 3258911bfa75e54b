// The vector twins of arithmetic/cdna_steps.cpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/cdna_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

template <int kCount, bool kSparse>
HWY_INLINE Floats tree_sum(const RowFactors<kSparse>& factors, int first, int half) {
  if constexpr (kCount == 1) {
    return factors.product(first, half);
  } else {
    return tree_sum<kCount / 2>(factors, first, half) + tree_sum<kCount / 2>(factors, first + kCount / 2, half);
  }
}

/// Within the window no result is subnormal, so the host's f32 operations are the model's.
template <int kLength>
void run_tree(TileJob& job) {
  Sums sums(job, {});
  const PanelArrays arrays(job);
  for (int row = 0; row < job.rows; row += 2) {
    // Adding +0 turns a C of -0 into +0, as the flush does.
    std::array<Floats, 4> running;
    unroll<4>([&](int i) WAVEMMA_INLINE {
      running[i] = row + i / 2 < job.rows ? sums.get(row + i / 2, i % 2) + floats(0) : floats(0);
    });
    for (int first = 0, depth = job.a.depth; first < depth; first += kLength) {
      unroll<4>([&](int i) WAVEMMA_INLINE {
        running[i] = running[i] + tree_sum<kLength>(RowFactors<false>(arrays, row + i / 2, first), 0, i % 2);
      });
    }
    unroll<4>([&](int i) WAVEMMA_INLINE { sums.set(row + i / 2, i % 2, running[i]); });
  }
  sums.store();
}

/// An AlignedStep's numbers, where the compiler can see them.
struct AlignedShape {
  int length;
  int groups = 1;
  bool interleaved = false;
  int product_bits = kAlignmentBits;
  int accumulator_cutoff = 0;  ///< 0 for none.

  friend bool operator==(const AlignedShape&, const AlignedShape&) = default;
};

/// A step's products, summed on the grid of the largest.
template <AlignedShape kShape, bool kSparse>
HWY_INLINE AlignedSum sum_products(const RowFactors<kSparse>& factors) {
  constexpr int kSize = kShape.length / kShape.groups;
  constexpr int kStride = kShape.interleaved ? kShape.groups : 1;
  constexpr int kSpacing = kShape.interleaved ? 1 : kSize;
  constexpr int kUnusedBits = kAlignmentBits - kShape.product_bits;

  std::array<Halves, kShape.groups> terms;
  unroll<kShape.groups>([&](int g) WAVEMMA_INLINE {
    terms[g] = hn::Min(least_terms<kSize, kStride>(factors, g * kSpacing), halves(kIdleTerm));
  });
  AlignedSum sum{{ints(0), ints(0)}, terms[0]};
  unroll<kShape.groups - 1>([&](int g) WAVEMMA_INLINE { sum.terms = hn::Min(sum.terms, terms[g + 1]); });
  unroll<2 * kShape.groups>([&](int i) WAVEMMA_INLINE {
    const int g = i / 2;
    const int half = i % 2;
    const Floats scale = as_floats(unpack_terms(terms[g] - halves(kUnusedBits * kTermBinade), half));
    Ints units = aligned_sum<kSize, kStride, false>(factors, g * kSpacing, half, scale);
    if constexpr (kUnusedBits != 0) units = hn::ShiftLeft<kUnusedBits>(units);
    if constexpr (kShape.groups > 1)
      units = shift_down(units, unpack_counts(binades_between(terms[g], sum.terms), half));
    sum.units[half] = sum.units[half] + units;
  });
  return sum;
}

/// The total fits 32 bits, with two to spare below the rounding, if the products' sum is at most this: 16 products of
/// 8-bit floats, or 8 of any.
constexpr std::int64_t kLargestProductSum = 57 << kAlignmentBits;
constexpr int kSumBits = 31;

/// Adds the accumulator to products that must first be shifted down by up to 31 bits, and rounds.
template <AlignedShape kShape>
HWY_INLINE Floats add_accumulator(Ints products, Ints shift, Floats c, Ints scale) {
  Floats aligned_c = c * as_floats(scale);
  if constexpr (kShape.accumulator_cutoff != 0) {
    const Floats least = as_floats(ints(power_bits(kAlignmentBits - kShape.accumulator_cutoff)));
    aligned_c = hn::IfThenZeroElse(hn::Abs(aligned_c) < least, aligned_c);
  }
  const Ints sum = truncate(hn::Floor(aligned_c)) + (products >> shift);

  // What the shift dropped decides a tie only if it reaches into the 31 bits below the sum's leading one. With the
  // dropped bits moved up by 31, that is when their leading bit is not below the sum's.
  const Ints dropped = hn::And(products << (ints(kSumBits) - shift), ints(~kSignBit));
  const Ints sticky = hn::IfThenElseZero(dropped > hn::AndNot(dropped, hn::Abs(sum)), ints(1));
  return hn::ConvertTo(kFloats, hn::Or(sum, sticky)) * reciprocal_of_power(scale);
}

template <AlignedShape kShape, bool kSparse>
void run_aligned(TileJob& job) {
  Sums sums(job, {});
  const PanelArrays arrays(job);
  const int rows = job.rows;
  for (int first = 0, depth = job.a.depth; first < depth; first += kShape.length) {
    const auto sum_row = [&](int row)
                             WAVEMMA_INLINE { return sum_products<kShape>(RowFactors<kSparse>(arrays, row, first)); };
    pipeline(rows, sum_row, [&](int row, const AlignedSum& products) WAVEMMA_INLINE {
      // The grid is the products', or coarser so that c stays below 2^30.
      const Halves terms = limit_terms(products.terms, upper_halves(sums.get(row, 0), sums.get(row, 1)), 29);
      const Halves shifts = hn::Min(binades_between(products.terms, terms), halves(31));
      unroll<2>([&](int half) WAVEMMA_INLINE {
        if constexpr (kShape.length > 16) {
          job.declined[row] |= lane_bits(kInts, hn::Abs(products.units[half]) > ints(kLargestProductSum))
                               << (half * kLanes);
        }
        sums.set(row, half,
                 add_accumulator<kShape>(products.units[half], unpack_counts(shifts, half), sums.get(row, half),
                                         unpack_terms(terms, half)));
      });
    });
  }
  sums.store();
}

template <AlignedShape... kShapes>
TileKernel kernel_for(AlignedShape shape, bool sparse) {
  TileKernel kernel{.form = PanelForm::kAligned};
  ((kernel.run = shape != kShapes ? kernel.run
                 : sparse         ? run_aligned<kShapes, true>
                                  : run_aligned<kShapes, false>),
   ...);
  return kernel;
}

}  // namespace

TileKernel tree_kernel(const Datapath& datapath) {
  const Instruction& instruction = *datapath.operation.instruction;
  if (!std::holds_alternative<FlushedTreeStep>(datapath.arithmetic.algorithm)) return {};
  if (*datapath.d != kF32 || instruction.sparse || instruction.scaled()) return {};
  const int length = datapath.step_length();
  return {.run = length == 2 ? run_tree<2> : length == 4 ? run_tree<4> : nullptr, .form = PanelForm::kFlushedValues};
}

TileKernel aligned_kernel(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const auto* model = std::get_if<AlignedStep>(&datapath.arithmetic.algorithm);
  if (model == nullptr || model->merge_bits != kAlignmentBits || model->sum_bits != kSumBits) return {};
  if (*datapath.d != kF32 || !products_fit_f32(op) || model->accumulator_cutoff == 0) return {};
  const int length = datapath.step_length();
  if (length > 8 && (op.a->width() > 8 || op.b->width() > 8)) return {};
  if (model->groups > 1 && length != datapath.arithmetic.step_length) return {};
  return kernel_for<AlignedShape{.length = 4}, AlignedShape{.length = 8},
                    AlignedShape{.length = 16, .groups = 2, .interleaved = true, .accumulator_cutoff = 25},
                    AlignedShape{.length = 16, .groups = 2, .product_bits = 13, .accumulator_cutoff = 25},
                    AlignedShape{.length = 32, .groups = 4, .product_bits = 13, .accumulator_cutoff = 25}>(
      {length, model->groups, model->interleaved, model->product_bits, model->accumulator_cutoff.value_or(0)},
      op.instruction->sparse);
}
#else
TileKernel tree_kernel(const Datapath& /*datapath*/) { return {}; }
TileKernel aligned_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(tree_kernel);
TileKernel select_tree_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(tree_kernel)(datapath); }

HWY_EXPORT(aligned_kernel);
TileKernel select_aligned_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(aligned_kernel)(datapath); }

}  // namespace wavemma
#endif
