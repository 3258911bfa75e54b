// The vector twins of AlignedStep in f64, under FloatMode::kDown.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/aligned_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/arithmetic/fast_steps.h"
#include "wavemma/sim/vector/staged-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr int kMostGroups = 16;
/// An anchor has room for 128 products that are this far above its grid.
constexpr int kMostAlignedBits = 38;

/// Four rows of two vectors.
using WideBlock = std::array<Doubles, 2 * kRowsAtOnce>;

/// A group, as fast_steps-inl.h takes it, for the left or right half of four rows.
template <bool kSparse>
struct HalfGroup {
  Factors<double, kSparse> factors;
  Group products;
  int half;

  template <class Visit>
  HWY_INLINE void for_each_product(const Visit& visit) const {
    for (std::size_t p = products.first, end = products.end; p < end; p += products.stride) {
      for_each_in_block([&](int row, int i) WAVEMMA_INLINE {
        visit(2 * row + i, factors.from(p).a(row, 0, 2 * half + i), factors.from(p).b(row, 0, 2 * half + i));
      });
    }
  }
};

/// The least that a step's terms ask for. It is below every product, but above every nudged zero.
constexpr int kIdleWideTerm = anchor_term(-300 - kAlignmentBits);

/// The general kernel.
template <bool kSparse>
bool run_aligned_wide(const TileJob& job) {
  using RowTerms = std::array<Halves, kRowsAtOnce>;
  const auto& model = std::get<AlignedStep>(job.datapath.arithmetic.algorithm);
  const int length = job.step_length;
  const int groups = model.groups;
  const int full_length = job.datapath.arithmetic.step_length == 0 ? length : job.datapath.arithmetic.step_length;
  const int size = (full_length + groups - 1) / groups;
  const auto products_of = [&](int g) {
    return model.interleaved ? Group{g, length, groups} : Group{g * size, std::min((g + 1) * size, length)};
  };

  const Halves idle = halves(kIdleWideTerm);
  const Halves to_group_grid = halves((kAlignmentBits - model.product_bits) * kWideTermBinade);
  const Halves to_common_grid = halves((kAlignmentBits - model.merge_bits) * kWideTermBinade);
  const bool merges = groups > 1 || model.product_bits != model.merge_bits;
  const Doubles least_c = doubles(wide_power(job.datapath.d->min_exponent()));
  const Doubles least_binade = doubles(wide_power(kF32.min_exponent()));
  const std::optional<int> cutoff = model.accumulator_cutoff;
  const int cutoff_binades = kWideFractionBits - model.merge_bits + cutoff.value_or(0);
  const Doubles sum_anchor = anchor_for(doubles(1), model.sum_bits);
  Rounder rounder(job.datapath.d->fraction_bits, job.datapath.d->min_exponent());
  const auto round = [&](Doubles total, Doubles binade)
                         WAVEMMA_INLINE { return rounder(hn::NegMulAdd(binade, sum_anchor, total), binade); };
  const auto anchors_of = [](const RowTerms& terms, int half) WAVEMMA_INLINE {
    return each<2 * kRowsAtOnce>([&](int out) WAVEMMA_INLINE {
      return hn::And(unpack_anchors(terms[out / 2], 2 * half + out % 2), as_doubles(longs(-(kWideBinade / 2))));
    });
  };
  const auto raised = [](WideBlock anchors, const RowTerms& negatives, int half) WAVEMMA_INLINE {
    const hn::RebindToUnsigned<decltype(kLongs)> d;
    update(anchors, [&](int out) WAVEMMA_INLINE {
      const auto count = hn::ShiftRight<48>(hn::BitCast(d, unpack_anchors(negatives[out / 2], 2 * half + out % 2)));
      return hn::Or(anchors[out], as_doubles(count));
    });
    return anchors;
  };
  const Factors<double, kSparse> panels(job);

  const auto step = [&](int first, const WideTile& before, WideTile& after) WAVEMMA_INLINE {
    for (int row = 0, rows = job.rows; row < rows; row += kRowsAtOnce) {
      const auto factors = panels.from(first).below(row);
      std::array<RowTerms, kMostGroups> group_terms;
      std::array<RowTerms, kMostGroups> group_negatives;
      RowTerms common_terms = each<kRowsAtOnce>([&](int) WAVEMMA_INLINE { return idle + to_common_grid; });
      for (int g = 0; g < groups; ++g) {
        RowTerms terms{idle, idle, idle, idle};
        RowTerms negatives = each<kRowsAtOnce>([](int) WAVEMMA_INLINE { return halves(0); });
        const Group products = products_of(g);
        for (int p = products.first; p < products.end; p += products.stride) {
          unroll<kRowsAtOnce>([&](int r) WAVEMMA_INLINE {
            const Halves term = factors.from(p).terms(r, 0);
            terms[r] = greater_terms(terms[r], term);
            negatives[r] = negatives[r] + hn::And(term, halves(1));
          });
        }
        group_negatives[g] = negatives;
        update(group_terms[g], [&](int r) WAVEMMA_INLINE { return terms[r] + to_group_grid; });
        update(common_terms,
               [&](int r) WAVEMMA_INLINE { return greater_terms(common_terms[r], terms[r] + to_common_grid); });
      }
      unroll<2>([&](int half) WAVEMMA_INLINE {
        const WideBlock anchors = anchors_of(common_terms, half);
        WideBlock sums = merges ? anchors : raised(anchors, group_negatives[0], half);
        if (!merges) add_floored(HalfGroup<kSparse>{factors, products_of(0), half}, sums);
        for (int g = 0; merges && g < groups; ++g) {
          const WideBlock own = anchors_of(group_terms[g], half);
          add_group(HalfGroup<kSparse>{factors, products_of(g), half}, own, raised(own, group_negatives[g], half),
                    sums);
        }
        unroll<2 * kRowsAtOnce>([&](int out) WAVEMMA_INLINE {
          const int q = 2 * half + out % 2;
          if (row + out / 2 >= rows) return;
          Doubles c = before.get(row + out / 2, q);
          if (cutoff) c = unless_cut_off(c, least_c, anchors[out], cutoff_binades);
          after.set(row + out / 2, q,
                    add_aligned_accumulator(c, anchors[out], sums[out], least_binade, sum_anchor, round));
        });
      });
    }
  };
  Sums sums(job);
  run_general(job, sums, {PanelForm::kSigned, job.datapath.d, model.products_overflow}, rounder, false,
              step_by_step(job, step));
  return true;
}

#if WAVEMMA_AVX512
/// For each quarter of a row, the bytes that repeat its term in every 64-bit lane. See unpack_anchors.
alignas(kVectorAlignment) constexpr auto kRepeatedTerms = [] {
  std::array<std::array<std::uint8_t, 16>, kQuarters> bytes{};
  for (int q = 0; q < kQuarters; ++q) {
    for (int at = 0; at < 16; ++at) bytes[q][at] = at / 8 * 8 + q % 2 * 4 + q / 2 * 2 + at % 2;
  }
  return bytes;
}();

/// The same for one dense group of eight, and a result that cannot overflow. With AVX-512's own roundings it takes a
/// quarter fewer operations than the kernel in f32, but its panels take longer to decode.
bool run_eights(const TileJob& job) {
  constexpr int kLength = kSignsInWord;
  constexpr int kLastBits = kWideTermBinade - 1;
  alignas(16) static constexpr std::array<std::uint8_t, 16> kBitCounts{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  const int rows = (job.rows + kStagedRows - 1) / kStagedRows * kStagedRows;
  Sums sums(job, rows);
  if (!sums.enter_window(kF32.min_exponent() - kF32.fraction_bits)) return false;
  WideTile tile;
  tile.read(sums);
  const Doubles least_binade = doubles(wide_power(kF32.min_exponent()));
  const Doubles sum_anchor = anchor_for(doubles(1), AlignedStep().sum_bits);
  const Doubles result_anchor = anchor_for(doubles(1), kF32.fraction_bits);
  const auto round = [&](Doubles total, Doubles binade) WAVEMMA_INLINE {
    return hn::NegMulAdd(binade, result_anchor, fma_to_nearest(binade, result_anchor - sum_anchor, total));
  };
  const Factors<double, false> panels(job);
  const std::uint32_t* const a_signs = job.a.signs.data();
  const std::uint32_t* const b_signs = job.b.signs.data();
  for (std::size_t step = 0, steps = job.a.depth / kLength; step < steps; ++step) {
    for (std::size_t row = 0; std::cmp_less(row, rows); row += kStagedRows) {
      const auto factors = panels.from(step * kLength).below(row);
      // The count of negative products replaces the term's fraction. Repeated, that is an anchor raised by the count.
      const auto terms = each<kStagedRows>([&](int r) WAVEMMA_INLINE {
        const Words signs =
            hn::Xor(hn::Set(kWords, a_signs[step * kTileRows + row + r]), hn::Load(kWords, b_signs + step * kLanes));
        const auto counts = hn::TableLookupBytes(hn::LoadDup128(kBytes, kBitCounts.data()), hn::BitCast(kBytes, signs));
        const Halves greatest = greater_terms(greatest_terms<kLength>(factors, r, 0), halves(kIdleWideTerm));
        return hn::Or(hn::AndNot(halves(kLastBits), greatest),
                      Halves{_mm512_maddubs_epi16(counts.raw, _mm512_set1_epi8(1))});
      });
      const Staged starts = each<kStaged>([&](int i) WAVEMMA_INLINE {
        return as_doubles(hn::TableLookupBytes(hn::BitCast(kBytes, terms[i / kQuarters]),
                                               hn::LoadDup128(kBytes, kRepeatedTerms[i % kQuarters].data())));
      });
      Staged products = starts;
      add_floored(group_of<kLength>(factors), products);
      unroll<kStaged>([&](int i) WAVEMMA_INLINE {
        const Doubles anchor = hn::AndNot(as_doubles(longs(kLastBits)), starts[i]);
        const Doubles c = tile.get(row + i / kQuarters, i % kQuarters);
        tile.set(row + i / kQuarters, i % kQuarters,
                 add_aligned_accumulator(c, anchor, products[i], least_binade, sum_anchor, round));
      });
    }
  }
  tile.write(sums, false);
  sums.store();
  return true;
}
#endif

}  // namespace

TileKernels aligned_kernels(const Datapath& datapath) {
  const auto& model = std::get<AlignedStep>(datapath.arithmetic.algorithm);
  const Instruction& i = *datapath.operation.instruction;
  if (model.groups > kMostGroups || std::max(model.product_bits, model.merge_bits) > kMostAlignedBits) return {};
  if (model.sum_bits < kLeastFastSumBits || *datapath.d != *i.c) return {};
  TileKernels kernels{.fold = true};
  kernels.list[2] = {.run = i.sparse ? run_aligned_wide<true> : run_aligned_wide<false>,
                     .form = PanelForm::kSigned,
                     .mode = FloatMode::kDown};
#if WAVEMMA_AVX512
  const bool is_plain = model.groups == 1 && model.product_bits == kAlignmentBits &&
                        model.merge_bits == kAlignmentBits && model.sum_bits == AlignedStep().sum_bits &&
                        !model.accumulator_cutoff;
  if (is_plain && datapath.step_length() == kSignsInWord && *datapath.d == kF32 && !i.sparse)
    kernels.list[1] = {run_eights, PanelForm::kSigned, Window{.bottom = 2 * kZeroExponent}, FloatMode::kDown};
#endif
  return kernels;
}
#else
TileKernels aligned_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(aligned_kernels);
TileKernels select_aligned_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(aligned_kernels)(datapath); }

}  // namespace wavemma
#endif
