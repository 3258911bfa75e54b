// Chains of multiply-adds, in registers: f32 and f64 instructions, and integer ones, whose sums f32 holds exactly.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/fma_kernels.cpp"
#include <hwy/foreach_target.h>

#include <cmath>

#include "wavemma/sim/arithmetic/steps.h"
#include "wavemma/sim/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr int kRowsAtOnce = 4;

template <class V>
using Block = std::array<std::array<V, 2>, kRowsAtOnce>;

/// Highway's MulAdd rounds twice where the CPU has no such instruction.
template <class D, class V>
HWY_INLINE V fused_multiply_add([[maybe_unused]] D d, V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  std::array<std::array<hn::TFromD<D>, hn::MaxLanes(D{})>, 3> lanes{};
  hn::StoreU(a, d, lanes[0].data());
  hn::StoreU(b, d, lanes[1].data());
  hn::StoreU(c, d, lanes[2].data());
  for (std::size_t i = 0; i < lanes[0].size(); ++i) lanes[2][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::LoadU(d, lanes[2].data());
#endif
}

/// Calls visit(r, half) for each vector of a block.
template <class Visit>
HWY_INLINE void for_each_in_block(const Visit& visit) {
  unroll<2 * kRowsAtOnce>([&](int i) WAVEMMA_INLINE { visit(i / 2, i % 2); });
}

template <class D>
HWY_INLINE auto from_code(D d, Code code) {
  const hn::RebindToUnsigned<D> codes;
  return hn::BitCast(d, hn::Set(codes, static_cast<hn::TFromD<decltype(codes)>>(code)));
}

/// A step that spells out what the CPU's own fused multiply-add leaves open: which NaN comes out, and flushing.
template <class D>
class CarefulStep {
  using V = decltype(hn::Zero(D{}));

 public:
  HWY_INLINE explicit CarefulStep(const Datapath& datapath)
      : invalid_(from_code(D{}, invalid_nan(datapath.arithmetic.nans, *datapath.d))),
        quiet_(from_code(D{}, datapath.d->nan())),
        least_kept_(from_code(D{}, datapath.operation.flush_denormals ? Code{1} << datapath.d->fraction_bits : 0)) {}

  [[nodiscard]] HWY_INLINE V flush(V x) const {
    return hn::IfThenElse(hn::Abs(x) < least_kept_, hn::And(x, hn::SignBit(D{})), x);
  }

  /// NaNs follow NanRule::kPropagated. The last rule to apply here is the first there. All three are flushed already.
  HWY_INLINE V operator()(V a, V b, V c) const {
    V sum = flush(fused_multiply_add(D{}, a, b, c));
    sum = hn::IfThenElse(hn::IsNaN(sum), invalid_, sum);
    sum = hn::IfThenElse(hn::AndNot(hn::IsNaN(a * b), hn::IsNaN(c)), hn::Or(c, quiet_), sum);
    sum = hn::IfThenElse(hn::IsNaN(b), hn::Or(b, quiet_), sum);
    return hn::IfThenElse(hn::IsNaN(a), hn::Or(a, quiet_), sum);
  }

 private:
  V invalid_;
  V quiet_;
  V least_kept_;
};

/// Four rows and two vectors of outputs, from column `col` on.
template <class D>
HWY_INLINE void run_fma_block(D d, TileJob& job, const hn::TFromD<D>* a, const hn::TFromD<D>* b, int row, int col) {
  using T = hn::TFromD<D>;
  using V = decltype(hn::Zero(d));
  constexpr int kWidth = hn::MaxLanes(D{});
  const auto place = [&](int r, int half) {
    return job.accumulators + ((row + r) * kTileCols + col + half * kWidth) * (sizeof(T) / 4);
  };
  const auto a_at = [&](std::ptrdiff_t k, int r) WAVEMMA_INLINE { return hn::Set(d, a[k * kTileRows + row + r]); };
  const auto b_at = [&](std::ptrdiff_t k, int half)
                        WAVEMMA_INLINE { return hn::Load(d, b + k * kTileCols + col + half * kWidth); };
  const std::ptrdiff_t depth = job.a.depth;
  const Datapath& datapath = job.datapath;
  const bool keeps_payloads = datapath.arithmetic.nans == NanRule::kPropagated;
  const V nan = from_code(d, invalid_nan(datapath.arithmetic.nans, *datapath.d));

  if (!datapath.operation.flush_denormals) {
    Block<V> sums;
    for_each_in_block([&](int r, int half)
                          WAVEMMA_INLINE { sums[r][half] = hn::BitCast(d, load_codes(place(r, half))); });
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < depth; ++k) {
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        sums[r][half] = fused_multiply_add(d, a_at(k, r), b_at(k, half), sums[r][half]);
      });
    }
    auto nans = hn::FirstN(d, 0);
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { nans = hn::Or(nans, hn::IsNaN(sums[r][half])); });
    if (!keeps_payloads || hn::AllFalse(d, nans)) {
      return for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        store_codes(as_ints(hn::IfThenElse(hn::IsNaN(sums[r][half]), nan, sums[r][half])), place(r, half));
      });
    }
  }

  const CarefulStep<D> step(datapath);
  for (int half = 0; half < 2; ++half) {
    std::array<V, kRowsAtOnce> sums;
    unroll<kRowsAtOnce>([&](int r)
                            WAVEMMA_INLINE { sums[r] = step.flush(hn::BitCast(d, load_codes(place(r, half)))); });
    for (std::ptrdiff_t k = 0; k < depth; ++k) {
      unroll<kRowsAtOnce>(
          [&](int r) WAVEMMA_INLINE { sums[r] = step(step.flush(a_at(k, r)), step.flush(b_at(k, half)), sums[r]); });
    }
    unroll<kRowsAtOnce>([&](int r) WAVEMMA_INLINE {
      store_codes(as_ints(keeps_payloads ? sums[r] : hn::IfThenElse(hn::IsNaN(sums[r]), nan, sums[r])), place(r, half));
    });
  }
}

void run_f32(TileJob& job) {
  for (int row = 0; row < job.rows; row += kRowsAtOnce)
    run_fma_block(kFloats, job, job.a.values.data(), job.b.values.data(), row, 0);
}

void run_f64(TileJob& job) {
  for (int col = 0; col < kTileCols; col += kLanes) {
    for (int row = 0; row < job.rows; row += kRowsAtOnce) {
      run_fma_block(kDoubles, job, job.a.wide_values.data(), job.b.wide_values.data(), row, col);
    }
  }
}

constexpr std::int64_t kLargestPanelSum = 1 << 24;
static_assert(kMaxPanelProducts * 255 * 255 < kLargestPanelSum);

template <bool kSparse>
void run_integer(TileJob& job) {
  const PanelArrays arrays(job);
  // An accumulator that is further than a panel's sum from both limits cannot saturate.
  const std::int64_t margin = job.datapath.operation.saturate ? kLargestPanelSum : 0;
  for (int row = 0; row < job.rows; row += kRowsAtOnce) {
    Block<Floats> sums;
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { sums[r][half] = floats(0); });
#pragma GCC unroll 4
    for (int p = 0, depth = job.a.depth; p < depth; ++p) {
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        const RowFactors<kSparse> here(arrays, row + r, p);
        sums[r][half] = hn::MulAdd(here.a(0), here.b(0, half), sums[r][half]);
      });
    }
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
      std::uint32_t* const place = job.accumulators + (row + r) * kTileCols + half * kLanes;
      const Ints c = load_codes(place);
      const IntMask near_limit = hn::Or(c > ints(kSignBit - 1 - margin), c < ints(margin - kSignBit));
      job.declined[row + r] |= lane_bits(kInts, near_limit) << (half * kLanes);
      store_codes(c + hn::IfThenZeroElse(near_limit, truncate(sums[r][half])), place);
    });
  }
}

}  // namespace

TileKernel fma_kernel(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const auto* model = std::get_if<ExactStep>(&datapath.arithmetic.algorithm);
  if (model == nullptr || !model->keeps_negative_zero || datapath.step_length() != 1 || op.saturate) return {};
  if (has_payloads(datapath.arithmetic.nans) && datapath.arithmetic.nans != NanRule::kPropagated) return {};
  if (*op.a != kF32 && *op.a != kF64) return {};
  return {.run = *op.a == kF32 ? run_f32 : run_f64, .form = PanelForm::kCodes};
}

TileKernel integer_kernel(const Datapath& datapath) {
  if (!datapath.d->is_integer()) return {};
  return {.run = datapath.operation.instruction->sparse ? run_integer<true> : run_integer<false>,
          .form = PanelForm::kIntegers};
}
#else
TileKernel fma_kernel(const Datapath& /*datapath*/) { return {}; }
TileKernel integer_kernel(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(fma_kernel);
TileKernel select_fma_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(fma_kernel)(datapath); }

HWY_EXPORT(integer_kernel);
TileKernel select_integer_kernel(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(integer_kernel)(datapath); }

}  // namespace wavemma
#endif
