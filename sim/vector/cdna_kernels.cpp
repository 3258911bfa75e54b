// The vector twins of arithmetic/cdna_steps.cpp in f32 and i32. Those in f64 are in aligned_kernels.cpp.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/cdna_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/groups-inl.h"
#include "wavemma/sim/vector/wide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

/// Under FloatMode::kFlushing, the CPU's f32 operations are the model's.
template <int kLength>
bool run_tree(const TileJob& job) {
  const Factors<float, false, false> panels(job);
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
          const auto product = [&](int p)
                                   WAVEMMA_INLINE { return panels.below(row).from(first).product(i / 2, p, i % 2); };
          sums[i] = flushed_sum(sums[i], tree_sum<kLength>(product));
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

/// The scales of one of a step's groups. A sparse A has plain terms, and a dense one paired terms.
template <AlignedShape kShape, bool kSparse, class StepFactors>
HWY_INLINE Halves group_terms(const StepFactors& factors, int row, int group) {
  constexpr int kSize = kShape.length / kShape.groups;
  if constexpr (kSparse) {
    return hn::Min(least_terms<kSize, kShape.stride()>(factors, row, kShape.start_of(group)), halves(kIdleTerm));
  } else if constexpr (kShape.interleaved) {
    return unpair(least_paired_terms<kShape.length>(factors, row, 0), group == 0 ? Parity::kEven : Parity::kOdd);
  } else {
    return unpair(least_paired_terms<kSize>(factors, row, kShape.start_of(group)), Parity::kBoth);
  }
}

/// The sums of some rows' products, in units of the reciprocals of their scales.
template <int kRows>
struct AlignedSums {
  std::array<Ints, 2 * kRows> units;  ///< Row after row, left and right.
  std::array<Halves, kRows> terms;
};

/// A step's products, summed on the grid of the largest.
template <AlignedShape kShape, bool kSparse, int kRows, class StepFactors>
HWY_INLINE AlignedSums<kRows> sum_products(const StepFactors& factors) {
  constexpr int kVectors = 2 * kRows;
  constexpr int kUnusedBits = kAlignmentBits - kShape.product_bits;
  const auto terms = each<kShape.groups>([&](int g) WAVEMMA_INLINE {
    return each<kRows>([&](int r) WAVEMMA_INLINE { return group_terms<kShape, kSparse>(factors, r, g); });
  });
  AlignedSums<kRows> sums{.terms = terms[0]};
  unroll<(kShape.groups - 1) * kRows>([&](int i) WAVEMMA_INLINE {
    sums.terms[i % kRows] = hn::Min(sums.terms[i % kRows], terms[i / kRows + 1][i % kRows]);
  });

  const auto add_group = [&](int g) WAVEMMA_INLINE {
    const auto scales = each<kVectors>([&](int i) WAVEMMA_INLINE {
      return as_floats(unpack_terms(terms[g][i / 2] - halves(kUnusedBits * kTermBinade), i % 2));
    });
    std::array<Ints, kVectors> units;
    unroll<kShape.length / kShape.groups>([&](int p) WAVEMMA_INLINE {
      unroll<kVectors>([&](int i) WAVEMMA_INLINE {
        const Ints cut = truncate(factors.product(i / 2, kShape.start_of(g) + p * kShape.stride(), i % 2) * scales[i]);
        units[i] = p == 0 ? cut : units[i] + cut;
      });
    });
    unroll<kVectors>([&](int i) WAVEMMA_INLINE {
      if constexpr (kUnusedBits != 0) units[i] = hn::ShiftLeft<kUnusedBits>(units[i]);
      if constexpr (kShape.groups > 1)
        units[i] = shift_down(units[i], unpack_counts(binades_between(terms[g][i / 2], sums.terms[i / 2]), i % 2));
      sums.units[i] = sums.units[i] + units[i];
    });
  };
#pragma GCC unroll 1
  for (int g = 0; g < kShape.groups; ++g) add_group(g);
  return sums;
}

constexpr int kSumBits = AlignedStep().sum_bits;
/// A total must fit 32 bits, with two to spare below the rounding. It does if the products' sum is at most this, as
/// that of 16 8-bit floats or of any 8 is.
constexpr std::int64_t kLargestProductSum = 57 << kAlignmentBits;

/// Bits that a shift dropped are kept moved up by this much. 32 saves an instruction, if unsigned lanes compare in one.
constexpr int kDroppedAt = WAVEMMA_AVX512 ? 32 : kSumBits;

/// Whether they reach into the 31 bits below the total's leading one, and so decide a tie. Moved up by 31, that is when
/// their leading bit is not below the total's.
HWY_INLINE IntMask reaches_into(Ints dropped, Ints total) {
  if constexpr (kDroppedAt == kSumBits) {
    const Ints bits = hn::And(dropped, ints(~kSignBit));
    return bits > hn::AndNot(bits, hn::Abs(total));
  } else {
    const Words doubled_lead = hn::Xor(as_words(total), as_words(total) + as_words(total));  // For either sign.
    return hn::RebindMask(kInts, as_words(dropped) > hn::AndNot(as_words(dropped), doubled_lead));
  }
}

/// Adds the products to the accumulators from this row on, and rounds.
template <int kCutoff, int kRows>
HWY_INLINE void add_to_rows(const AlignedSums<kRows>& products, std::size_t row, Sums& sums) {
  constexpr int kVectors = 2 * kRows;
  const auto c = [&](int i) WAVEMMA_INLINE { return sums.get(row * kTileCols + i * kLanes); };
  // The grid is the products', or coarser so that c stays below 2^30.
  const auto terms = each<kRows>(
      [&](int r) WAVEMMA_INLINE { return limit_terms(products.terms[r], upper_halves(c(2 * r), c(2 * r + 1)), 29); });
  const auto counts =
      each<kRows>([&](int r) WAVEMMA_INLINE { return limit_counts(binades_between(products.terms[r], terms[r])); });
  const auto scales = each<kVectors>([&](int i) WAVEMMA_INLINE { return unpack_terms(terms[i / 2], i % 2); });
  std::array<Ints, kVectors> dropped;
  auto totals = each<kVectors>([&](int i) WAVEMMA_INLINE {
    Floats aligned_c = c(i) * as_floats(scales[i]);
    if constexpr (kCutoff != 0)
      aligned_c =
          hn::IfThenZeroElse(hn::Abs(aligned_c) < as_floats(ints(power_bits(kAlignmentBits - kCutoff))), aligned_c);
    const Ints shift = unpack_counts(counts[i / 2], i % 2);
    dropped[i] = products.units[i] << (ints(kDroppedAt) - shift);
    return floor_to_ints(aligned_c) + (products.units[i] >> shift);
  });

  unroll<kVectors>([&](int i)
                       WAVEMMA_INLINE { totals[i] = set_last_bit(reaches_into(dropped[i], totals[i]), totals[i]); });
  unroll<kVectors>([&](int i) WAVEMMA_INLINE {
    sums.set(row * kTileCols + i * kLanes, hn::ConvertTo(kFloats, totals[i]) * reciprocal_of_power(scales[i]));
  });
}

constexpr Window kNarrowWindow{.narrow = true};
/// For softmax weights and the like. Products may be as tiny as they like, and are flushed: see least_trusted_exponent.
constexpr Window kTinyWindow{.top = 22, .bottom = 2 * kZeroExponent};

/// A step with tiny products is right if its largest has at least this nominal exponent, since whatever was flushed
/// lies below the grid. It is also right if c is 2^32 times that, which none of them can change.
int least_trusted_exponent(const Bounds& a, const Bounds& b) {
  const auto flushed_top = [](const Bounds& x, const Bounds& other) {
    return x.narrow ? 2 * kZeroExponent : kF32.min_exponent() + other.top;
  };
  return std::max({Window{}.bottom, flushed_top(a, b) + kAlignmentBits, flushed_top(b, a) + kAlignmentBits});
}

template <int kRows>
HWY_INLINE bool is_trusted(const AlignedSums<kRows>& products, std::size_t row, const Sums& sums, int least_exponent) {
  Halves finest = halves(0);
  unroll<kRows>([&](int r) WAVEMMA_INLINE {
    finest = hn::Max(finest, limit_terms(products.terms[r], upper_halves(sums.get(row + r, 0), sums.get(row + r, 1)),
                                         kAlignmentBits + 32));
  });
  return hn::AllFalse(kHalves, finest > halves((127 + kAlignmentBits - least_exponent) * kTermBinade));
}

/// The frame of the kernels in f32 and i32, for either of those Windows. sum(factors, rows) gives the
/// AlignedSums of a step, for a number of rows that is given as a type.
template <int kRows, int kCutoff, bool kMayOverflow, class PanelFactors, class SumProducts>
HWY_INLINE bool run_narrow(const TileJob& job, const PanelFactors& panels, const SumProducts& sum) {
  const bool skinny = job.rows == 1;
  Sums sums(job, skinny ? 1 : (job.rows + kRows - 1) / kRows * kRows);
  const Bounds& a = job.a.bounds;
  const Bounds& b = job.b.bounds;
  const bool tiny = kCutoff == 0 && !kNarrowWindow.takes(a, b);
  if (tiny && std::max(a.top, b.top) > kLargestTermExponent) return false;
  if (!sums.enter_window(tiny ? kF32.min_exponent() - kF32.fraction_bits : Window{}.bottom)) return false;
  const int least_trusted = least_trusted_exponent(a, b);
  Ints largest = ints(0);
  const auto run = [&](std::size_t first, std::size_t row, auto rows) WAVEMMA_INLINE {
    const auto products = sum(panels.from(first).below(row), rows);
    if constexpr (kMayOverflow)
      unroll<2 * rows>([&](int i) WAVEMMA_INLINE { largest = hn::Max(largest, hn::Abs(products.units[i])); });
    if (tiny && !is_trusted(products, row, sums, least_trusted)) return false;
    add_to_rows<kCutoff>(products, row, sums);
    return true;
  };
  const std::size_t depth = job.a.depth;
  const std::size_t length = job.step_length;
  for (std::size_t first = 0; skinny && first < depth; first += length) {
    if (!run(first, 0, std::integral_constant<int, 1>())) return false;
  }
  // Long steps of a block overlap well enough by themselves. Short ones need another block's beside them.
  const std::size_t run_length = kManyRegisters && length > 4 ? depth : length;
  for (std::size_t start = 0; !skinny && start < depth; start += run_length) {
    for (std::size_t row = 0, rows = job.rows; row < rows; row += kRows) {
      for (std::size_t first = start; first < start + run_length; first += length) {
        if (!run(first, row, std::integral_constant<int, kRows>())) return false;
      }
    }
  }
  if (!hn::AllFalse(kInts, largest > ints(kLargestProductSum))) return false;
  sums.store();
  return true;
}

template <AlignedShape kShape, bool kSparse>
bool run_aligned(const TileJob& job) {
  constexpr int kRows = kManyRegisters || kShape.length == 4 ? 4 : 2;
  const auto run = [&](const auto& panels) WAVEMMA_INLINE {
    return run_narrow<kRows, kShape.accumulator_cutoff, (kShape.length > 16)>(
        job, panels,
        [](const auto& factors, auto rows) WAVEMMA_INLINE { return sum_products<kShape, kSparse, rows>(factors); });
  };
  // Folded panels need more loads. The commonest shape gets a loop without them.
  if constexpr (kLanes == kTileRows && kShape.length == 8 && !kSparse) {
    if (!job.a.folded) return run(Factors<float, kSparse, false>(job));
  }
  return run(Factors<float, kSparse>(job));
}

constexpr int kFp8Cutoff = 25;

/// For formats so narrow that no product loses a bit, and f32 holds their sum.
bool run_lossless(const TileJob& job) {
  const auto sum = [length = job.step_length](const auto& factors, auto rows) WAVEMMA_INLINE {
    auto products = each<2 * rows>([](int) WAVEMMA_INLINE { return floats(0); });
    auto paired = each<rows>([](int) WAVEMMA_INLINE { return hn::Set(kBytes, 0xff); });
    for (int p = 0; p < length; p += 2) {
      const auto pair = factors.from(p);
      unroll<4 * rows>([&](int j) WAVEMMA_INLINE {
        const int i = j % products.size();
        const int second = j / products.size();
        products[i] = hn::MulAdd(pair.a(i / 2, second, 0), pair.b(0, second, i % 2), products[i]);
      });
      unroll<rows>([&](int r) WAVEMMA_INLINE { paired[r] = hn::Min(paired[r], pair.paired_terms(r, 0)); });
    }
    AlignedSums<rows> sums{.terms = each<rows>([&](int r) WAVEMMA_INLINE { return unpair(paired[r], Parity::kBoth); })};
    unroll<2 * rows>([&](int i) WAVEMMA_INLINE {
      sums.units[i] = truncate(products[i] * as_floats(unpack_terms(sums.terms[i / 2], i % 2)));
    });
    return sums;
  };
  return run_narrow<kRowsAtOnce, kFp8Cutoff, true>(job, Factors<float, false, false>(job), sum);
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

TileKernels with_narrow_kernels(const Datapath& datapath, const AlignedStep& model) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const int cutoff = model.accumulator_cutoff.value_or(0);
  TileKernels kernels = select_aligned_kernels(datapath);
  if (kernels.empty()) return {};

  const int length = datapath.step_length();
  if (model.merge_bits != kAlignmentBits || model.sum_bits != kSumBits || model.accumulator_cutoff == 0) return kernels;
  if (*datapath.d != kF32 || !products_fit_f32(op) || length > 32) return kernels;
  if (length > 8 && (op.a->width() > 8 || op.b->width() > 8)) return kernels;
  TileKernel& narrow =
      kernels.list.front() = {.form = i.sparse ? PanelForm::kNarrow : PanelForm::kPaired, .window = kNarrowWindow};
  const bool shares_scales = !i.scaled() || i.scale_block % length == 0;
  if (product_span(op) <= std::min(model.product_bits, 16) && shares_scales && !i.sparse && length % 2 == 0 &&
      cutoff == kFp8Cutoff) {
    narrow.run = run_lossless;
    kernels.fold = false;
  } else if (model.groups == 1 || length == datapath.arithmetic.step_length) {
    narrow.run =
        narrow_kernel<AlignedShape{.length = 4}, AlignedShape{.length = 8},
                      AlignedShape{.length = 16, .groups = 2, .interleaved = true, .accumulator_cutoff = kFp8Cutoff},
                      AlignedShape{.length = 16, .groups = 2, .product_bits = 13, .accumulator_cutoff = kFp8Cutoff},
                      AlignedShape{.length = 32, .groups = 4, .product_bits = 13, .accumulator_cutoff = kFp8Cutoff}>(
            {length, model.groups, model.interleaved, model.product_bits, cutoff}, i.sparse);
    narrow.takes_reused = kernels.list[1].run == nullptr;
    if (narrow.takes_reused && cutoff == 0 && !i.scaled())
      kernels.list[1] = {narrow.run, narrow.form, kTinyWindow, FloatMode::kFlushing};
  }
  return kernels;
}

}  // namespace

TileKernels cdna_kernels(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  if (const auto* model = std::get_if<AlignedStep>(&datapath.arithmetic.algorithm))
    return with_narrow_kernels(datapath, *model);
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
