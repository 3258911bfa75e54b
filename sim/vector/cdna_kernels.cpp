// The vector twins of arithmetic/cdna_steps.cpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/cdna_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

template <int kCount>
HWY_INLINE Floats tree_sum(const Factors<float, false, 0, false>& factors, int row, int first, int half) {
  if constexpr (kCount == 1) {
    return factors.product(row, first, half);
  } else {
    return tree_sum<kCount / 2>(factors, row, first, half) +
           tree_sum<kCount / 2>(factors, row, first + kCount / 2, half);
  }
}

/// Under FloatMode::kFlushing, the CPU's f32 operations are the model's.
template <int kLength>
bool run_tree(const TileJob& job) {
  const Factors<float, false, 0, false> panels(job);
  const Floats nan = as_floats(ints(static_cast<std::int64_t>(invalid_nan(job.datapath.arithmetic.nans, kF32))));
  const int products = job.datapath.products();
  for (int row = 0; row < job.rows; row += 2) {
    std::uint32_t* const accumulators = job.accumulators + row * kTileCols;
    std::array<Floats, 4> sums;
    unroll<4>([&](int i) WAVEMMA_INLINE { sums[i] = as_floats(load_codes(accumulators + i * kLanes)); });
    const auto run_steps = [&](int begin, int end) WAVEMMA_INLINE {
      unroll<4>([&](int i)
                    WAVEMMA_INLINE { sums[i] = hn::IfThenZeroElse(hn::Abs(sums[i]) < floats(0x1p-126F), sums[i]); });
      for (int first = begin; first < end; first += kLength) {
        unroll<4>([&](int i) WAVEMMA_INLINE {
          sums[i] = sums[i] + tree_sum<kLength>(panels.from(first), row + i / 2, 0, i % 2);
        });
      }
    };
    // Every instruction turns a C of -0 into +0, but only the last one's doing so can show.
    run_steps(0, job.a.depth - products);
    run_steps(job.a.depth - products, job.a.depth);
    unroll<4>([&](int i) WAVEMMA_INLINE {
      store_codes(as_ints(hn::IfThenElse(hn::IsNaN(sums[i]), nan, sums[i])), accumulators + i * kLanes);
    });
  }
  return true;
}

/// An AlignedStep's numbers, where the compiler can see them.
struct AlignedShape {
  int length;
  int groups = 1;
  bool interleaved = false;
  int product_bits = kAlignmentBits;
  int accumulator_cutoff = 0;  ///< 0 for none.

  [[nodiscard]] constexpr int stride() const { return interleaved ? groups : 1; }
  [[nodiscard]] constexpr int start_of(int group) const { return interleaved ? group : group * length / groups; }
  friend bool operator==(const AlignedShape&, const AlignedShape&) = default;
};

/// The sum of products first, first + kStride, ..., each multiplied by the scale and truncated to an integer.
template <int kCount, int kStride, class StepFactors>
HWY_INLINE Ints truncated_sum(const StepFactors& factors, int row, int first, int half, Floats scale) {
  Ints sum = truncate(factors.product(row, first, half) * scale);
  unroll<kCount - 1>([&](int p) WAVEMMA_INLINE {
    sum = sum + truncate(factors.product(row, first + (p + 1) * kStride, half) * scale);
  });
  return sum;
}

/// A step's products, summed on the grid of the largest. `terms` has each group's scales.
template <AlignedShape kShape, class StepFactors>
HWY_INLINE AlignedSum sum_products(const StepFactors& factors, int row,
                                   const std::array<Halves, kShape.groups>& terms) {
  constexpr int kUnusedBits = kAlignmentBits - kShape.product_bits;
  AlignedSum sum{{ints(0), ints(0)}, terms[0]};
  unroll<kShape.groups - 1>([&](int g) WAVEMMA_INLINE { sum.terms = hn::Min(sum.terms, terms[g + 1]); });
  unroll<2 * kShape.groups>([&](int i) WAVEMMA_INLINE {
    const int g = i / 2;
    const int half = i % 2;
    const Floats scale = as_floats(unpack_terms(terms[g] - halves(kUnusedBits * kTermBinade), half));
    Ints units =
        truncated_sum<kShape.length / kShape.groups, kShape.stride()>(factors, row, kShape.start_of(g), half, scale);
    if constexpr (kUnusedBits != 0) units = hn::ShiftLeft<kUnusedBits>(units);
    if constexpr (kShape.groups > 1)
      units = shift_down(units, unpack_counts(binades_between(terms[g], sum.terms), half));
    sum.units[half] = sum.units[half] + units;
  });
  return sum;
}

constexpr int kSumBits = 31;

/// Adds a row's products to its accumulators, and rounds. The total must fit 32 bits, with two to spare below the
/// rounding. It does if the products' sum is at most kLargestProductSum, as that of 16 8-bit floats or of any 8 is.
template <int kCutoff>
HWY_INLINE void add_to_row(const AlignedSum& products, int row, Sums& sums) {
  // The grid is the products', or coarser so that c stays below 2^30.
  const Halves terms = limit_terms(products.terms, upper_halves(sums.get(row, 0), sums.get(row, 1)), 29);
  const Halves shifts = hn::Min(binades_between(products.terms, terms), halves(31));
  unroll<2>([&](int half) WAVEMMA_INLINE {
    const Ints scale = unpack_terms(terms, half);
    const Ints shift = unpack_counts(shifts, half);
    Floats aligned_c = sums.get(row, half) * as_floats(scale);
    if constexpr (kCutoff != 0)
      aligned_c =
          hn::IfThenZeroElse(hn::Abs(aligned_c) < as_floats(ints(power_bits(kAlignmentBits - kCutoff))), aligned_c);
    const Ints sum = floor_to_ints(aligned_c) + (products.units[half] >> shift);

    // What the shift dropped decides a tie only if it reaches into the 31 bits below the sum's leading one. With the
    // dropped bits moved up by 31, that is when their leading bit is not below the sum's.
    const Ints dropped = hn::And(products.units[half] << (ints(kSumBits) - shift), ints(~kSignBit));
    const Ints sticky = hn::IfThenElse(dropped > hn::AndNot(dropped, hn::Abs(sum)), hn::Or(sum, ints(1)), sum);
    sums.set(row, half, hn::ConvertTo(kFloats, sticky) * reciprocal_of_power(scale));
  });
}

constexpr std::int64_t kLargestProductSum = 57 << kAlignmentBits;

HWY_INLINE Ints largest_of(Ints so_far, const AlignedSum& sum) {
  return hn::Max(so_far, hn::Max(hn::Abs(sum.units[0]), hn::Abs(sum.units[1])));
}

/// In f32 and i32, for products within the default Window.
template <AlignedShape kShape, bool kSparse, bool kFolds>
bool run_aligned_steps(const TileJob& job) {
  Sums sums(job);
  if (!sums.enter_window(Window{}.bottom)) return false;
  const Factors<float, kSparse, kShape.length <= 8 ? kShape.length : 0, kFolds> panels(job);
  Ints largest = ints(0);
  for (int first = 0, depth = job.a.depth, rows = job.rows; first < depth; first += kShape.length) {
    const auto factors = panels.from(first);
    pipeline(
        rows,
        [&](int row) WAVEMMA_INLINE {
          std::array<Halves, kShape.groups> terms;
          unroll<kShape.groups>([&](int g) WAVEMMA_INLINE {
            terms[g] =
                hn::Min(least_terms<kShape.length / kShape.groups, kShape.stride()>(factors, row, kShape.start_of(g)),
                        halves(kIdleTerm));
          });
          return terms;
        },
        [&](int row, const auto& terms) WAVEMMA_INLINE { return sum_products<kShape>(factors, row, terms); },
        [&](int row, const AlignedSum& products) WAVEMMA_INLINE {
          if constexpr (kShape.length > 16) largest = largest_of(largest, products);
          add_to_row<kShape.accumulator_cutoff>(products, row, sums);
        });
  }
  if (!hn::AllFalse(kInts, largest > ints(kLargestProductSum))) return false;
  sums.store();
  return true;
}

template <AlignedShape kShape, bool kSparse>
bool run_aligned(const TileJob& job) {
  // Folding costs a second broadcast for each product, which only the commonest shape has a copy to avoid.
  if constexpr (kShape.length == 8 && !kSparse && kLanes == kTileRows) {
    if (!job.a.folded) return run_aligned_steps<kShape, kSparse, false>(job);
  }
  return run_aligned_steps<kShape, kSparse, true>(job);
}

constexpr int kFp8Cutoff = 25;

/// For formats so narrow that no product loses a bit, and f32 holds their sum.
bool run_lossless(const TileJob& job) {
  Sums sums(job, rows_in_blocks(job));
  if (!sums.enter_window(Window{}.bottom)) return false;
  const Factors<float, false, 0, false> panels(job);
  Ints largest = ints(0);
  for (int first = 0, depth = job.a.depth, length = job.step_length; first < depth; first += length) {
    const auto factors = panels.from(first);
    for (int row = 0; row < job.rows; row += kRowsAtOnce) {
      Block<Floats> products;
      std::array<Halves, kRowsAtOnce> terms;
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        products[r][half] = floats(0);
        terms[r] = halves(kIdleTerm);
      });
#pragma GCC unroll 2
      for (int p = 0; p < length; ++p) {
        add_product(factors, row, 0, p, products);
        unroll<kRowsAtOnce>([&](int r) WAVEMMA_INLINE { terms[r] = hn::Min(terms[r], factors.terms(row + r, p)); });
      }
      unroll<kRowsAtOnce>([&](int r) WAVEMMA_INLINE {
        const AlignedSum sum{for_both_halves([&](int half) WAVEMMA_INLINE {
                               return truncate(products[r][half] * as_floats(unpack_terms(terms[r], half)));
                             }),
                             terms[r]};
        largest = largest_of(largest, sum);
        add_to_row<kFp8Cutoff>(sum, row + r, sums);
      });
    }
  }
  if (!hn::AllFalse(kInts, largest > ints(kLargestProductSum))) return false;
  sums.store();
  return true;
}

constexpr int kMostGroups = 16;
/// An anchor has room for 128 products that are this far above its grid.
constexpr int kMostAlignedBits = 38;

/// The general kernel, in f64 and under FloatMode::kDown.
template <bool kSparse>
bool run_aligned_wide(const TileJob& job) {
  const auto& model = std::get<AlignedStep>(job.datapath.arithmetic.algorithm);
  const int length = job.step_length;
  const int groups = model.groups;
  const int full_length = job.datapath.arithmetic.step_length == 0 ? length : job.datapath.arithmetic.step_length;
  const int size = (full_length + groups - 1) / groups;
  const int stride = model.interleaved ? groups : 1;
  const auto begin = [&](int g) { return model.interleaved ? g : g * size; };
  const auto end = [&](int g) { return model.interleaved ? length : std::min((g + 1) * size, length); };

  const Halves idle = halves(anchor_term(-400));
  const Halves to_group_grid = halves((kAlignmentBits - model.product_bits) * kWideTermBinade);
  const Halves to_common_grid = halves((kAlignmentBits - model.merge_bits) * kWideTermBinade);
  const bool merges = groups > 1 || model.product_bits != model.merge_bits;
  const Doubles least_c = doubles(wide_power(job.datapath.operation.instruction->c->min_exponent()));
  const std::optional<int> cutoff = model.accumulator_cutoff;
  const Doubles cutoff_in_grids = doubles(wide_power(model.merge_bits - cutoff.value_or(0)));
  const Doubles sum_anchor = doubles(1.5 * wide_power(kWideFractionBits - model.sum_bits));
  const Rounder round(job.datapath.d->fraction_bits, job.datapath.d->min_exponent());
  const Factors<double, kSparse> all_magnitudes(job);
  const Factors<double, kSparse> all_signs(job, job.a.signs.data(), job.b.signs.data());

  const auto step = [&](int first, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
    const auto magnitudes = all_magnitudes.from(first);
    const auto signs = all_signs.from(first);
    const int rows = job.rows;
    std::array<std::array<Halves, kMostGroups>, kTileRows> group_terms;
    std::array<Halves, kTileRows> common_terms;
    for (int row = 0; row < rows; ++row) {
      Halves all = idle;
      for (int g = 0; g < groups; ++g) {
        Halves terms = idle;
#pragma GCC unroll 4
        for (int p = begin(g), stop = end(g); p < stop; p += stride)
          terms = greater_terms(terms, magnitudes.terms(row, p));
        group_terms[row][g] = terms + to_group_grid;
        all = greater_terms(all, terms);
      }
      common_terms[row] = all + to_common_grid;
    }

    // A chain of one row is slow, so each pass is left short enough for the CPU to overlap several rows.
    WideTile products;
    for (int g = 0; g < groups; ++g) {
      for (int row = 0; row < rows; ++row) {
        const auto anchor = [&](int q) WAVEMMA_INLINE { return unpack_anchors(group_terms[row][g], q); };
        Quarters sums = for_each_quarter(anchor);
#pragma GCC unroll 2
        for (int p = begin(g), stop = end(g); p < stop; p += stride) {
          unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
            // With the product's sign taken out of both, cutting down cuts it toward zero.
            const Doubles sign = hn::Xor(signs.a(row, p, q), signs.b(row, p, q));
            sums[q] =
                hn::Xor(sign, hn::MulAdd(magnitudes.a(row, p, q), magnitudes.b(row, p, q), hn::Xor(sign, sums[q])));
          });
        }
        unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
          if (merges)
            sums[q] = (g == 0 ? unpack_anchors(common_terms[row], q) : products.get(row, q)) + (sums[q] - anchor(q));
          products.set(row, q, sums[q]);
        });
      }
    }

    for (int row = 0; row < rows; ++row) {
      unroll<kQuarters>([&](int q) WAVEMMA_INLINE {
        const Doubles anchor = unpack_anchors(common_terms[row], q);
        const Doubles grid = times_power(binade_of(anchor), -kWideFractionBits);
        Doubles c = before.get(row, q);
        if (cutoff) c = hn::IfThenZeroElse(hn::Max(hn::Abs(c), least_c) < grid * cutoff_in_grids, c);
        const Doubles total = hn::MulAdd(hn::Floor(c * power_over(0, grid)), grid, products.get(row, q) - anchor);
        const Doubles binade = hn::Max(binade_of(total), doubles(wide_power(kF32.min_exponent())));
        after.set(row, q, round(hn::NegMulAdd(binade, sum_anchor, hn::MulAdd(binade, sum_anchor, total))));
      });
    }
  };
  Sums sums(job);
  run_general(job, sums, {PanelForm::kSplit, job.datapath.d, model.products_overflow}, false, step, [](WideTile&) {});
  return true;
}

template <AlignedShape... kShapes>
auto narrow_kernel(AlignedShape shape, bool sparse) {
  decltype(TileKernel::run) run = nullptr;
  ((run = shape != kShapes ? run : sparse ? run_aligned<kShapes, true> : run_aligned<kShapes, false>), ...);
  return run;
}

/// How far a product's last bit can lie below the nominal exponent of another with the same scales.
int product_span(const Operation& op) {
  const auto span = [](const Format& f) { return f.max_exponent() - f.min_exponent() + f.fraction_bits; };
  return span(*op.a) + span(*op.b);
}

TileKernels aligned_kernels(const Datapath& datapath, const AlignedStep& model) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const int cutoff = model.accumulator_cutoff.value_or(0);
  if (model.groups > kMostGroups || std::max(model.product_bits, model.merge_bits) > kMostAlignedBits) return {};
  // A step without products must keep c, which fewer bits would cut; more would not leave an anchor room.
  if (model.sum_bits < kF32.fraction_bits || model.sum_bits > 48) return {};
  TileKernels kernels{.fold = true};
  kernels.list.back() = {.run = i.sparse ? run_aligned_wide<true> : run_aligned_wide<false>,
                         .form = PanelForm::kSplit,
                         .mode = FloatMode::kDown};

  const int length = datapath.step_length();
  if (model.merge_bits != kAlignmentBits || model.sum_bits != kSumBits || model.accumulator_cutoff == 0) return kernels;
  if (*datapath.d != kF32 || !products_fit_f32(op) || length > 32) return kernels;
  if (length > 8 && (op.a->width() > 8 || op.b->width() > 8)) return kernels;
  TileKernel& narrow = kernels.list.front() = {.form = PanelForm::kNarrow, .window = Window{}};
  const bool shares_scales = !i.scaled() || i.scale_block % length == 0;
  if (product_span(op) <= std::min(model.product_bits, 16) && shares_scales && !i.sparse && cutoff == kFp8Cutoff) {
    narrow.run = run_lossless;
    kernels.fold = false;
  } else if (model.groups == 1 || length == datapath.arithmetic.step_length) {
    narrow.run =
        narrow_kernel<AlignedShape{.length = 4}, AlignedShape{.length = 8},
                      AlignedShape{.length = 16, .groups = 2, .interleaved = true, .accumulator_cutoff = kFp8Cutoff},
                      AlignedShape{.length = 16, .groups = 2, .product_bits = 13, .accumulator_cutoff = kFp8Cutoff},
                      AlignedShape{.length = 32, .groups = 4, .product_bits = 13, .accumulator_cutoff = kFp8Cutoff}>(
            {length, model.groups, model.interleaved, model.product_bits, cutoff}, i.sparse);
  }
  return kernels;
}

}  // namespace

TileKernels cdna_kernels(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  if (const auto* model = std::get_if<AlignedStep>(&datapath.arithmetic.algorithm))
    return aligned_kernels(datapath, *model);
  if (!std::holds_alternative<FlushedTreeStep>(datapath.arithmetic.algorithm) || *datapath.d != kF32) return {};
  if (op.instruction->sparse || op.instruction->scaled() || !products_fit_f32(op) || op.saturate ||
      op.saturate_specials)
    return {};
  const int length = datapath.step_length();
  TileKernels kernels;
  kernels.list.back() = {.run = length == 2   ? run_tree<2>
                                : length == 4 ? run_tree<4>
                                              : nullptr,
                         .form = PanelForm::kFlushed,
                         .mode = FloatMode::kFlushing};
  return kernels;
}
#else
TileKernels cdna_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(cdna_kernels);
TileKernels select_cdna_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(cdna_kernels)(datapath); }

}  // namespace wavemma
#endif
