// Chains of fused multiply-adds, for f32 and f64 instructions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/fma_kernels.cpp"
#include <hwy/foreach_target.h>

#include <cmath>

#include "wavemma/sim/arithmetic/steps.h"
#include "wavemma/sim/vector/factors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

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

  /// NaNs follow NanRule::kPropagated: a's wins, then b's, then an invalid product, then c's. The inputs are flushed
  /// already.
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
HWY_INLINE void run_fma_block(D d, const TileJob& job, const hn::TFromD<D>* a, const hn::TFromD<D>* b, int row,
                              int col) {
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

  const CarefulStep<D> step(datapath);
  const auto step_at = [&, transposed = job.a.operand != Operand::kA](std::ptrdiff_t k, int r, int half, V c)
                           WAVEMMA_INLINE {
                             const V of_row = step.flush(a_at(k, r));
                             const V of_column = step.flush(b_at(k, half));
                             return transposed ? step(of_column, of_row, c) : step(of_row, of_column, c);
                           };
  const auto c_at = [&](int r, int half) WAVEMMA_INLINE { return hn::BitCast(d, load_codes(place(r, half))); };

  Block<V> sums;
  if (datapath.operation.flush_denormals) {
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { sums[r][half] = step.flush(c_at(r, half)); });
    for (std::ptrdiff_t k = 0; k < depth; ++k)
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE { sums[r][half] = step_at(k, r, half, sums[r][half]); });
  } else {
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { sums[r][half] = c_at(r, half); });
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 0; k < depth; ++k) {
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        sums[r][half] = fused_multiply_add(d, a_at(k, r), b_at(k, half), sums[r][half]);
      });
    }
  }
  if (!keeps_payloads)
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
      sums[r][half] = hn::IfThenElse(hn::IsNaN(sums[r][half]), nan, sums[r][half]);
    });

  // A NaN gets its bits from the last product that is one. Without such a product, it is c's or the invalid one.
  const auto find_payloads = [&](int r, int half, V sum) WAVEMMA_INLINE {
    auto open = hn::IsNaN(sum);
    sum = hn::IfThenElse(
        open, hn::IfThenElse(hn::IsNaN(c_at(r, half)), step(hn::Zero(d), hn::Zero(d), c_at(r, half)), nan), sum);
    constexpr int kRun = 8;
    for (std::ptrdiff_t end = depth; end > 0 && !hn::AllFalse(d, open); end -= kRun) {
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(end - kRun, 0);
      V any = hn::Zero(d);  // Also a NaN if infinities cancel, which the loop below then finds not to be a product.
      for (std::ptrdiff_t k = first; k < end; ++k) any = hn::MulAdd(a_at(k, r), b_at(k, half), any);
      for (std::ptrdiff_t k = end - 1; k >= first && !hn::AllFalse(d, hn::And(open, hn::IsNaN(any))); --k) {
        const auto found = hn::And(open, hn::IsNaN(a_at(k, r) * b_at(k, half)));
        if (hn::AllFalse(d, found)) continue;
        sum = hn::IfThenElse(found, step_at(k, r, half, hn::Zero(d)), sum);
        open = hn::AndNot(found, open);
      }
    }
    store_codes(as_ints(sum), place(r, half));
  };
  auto nans = hn::FirstN(d, 0);
  if (keeps_payloads && !datapath.operation.flush_denormals)
    for_each_in_block([&](int r, int half) WAVEMMA_INLINE { nans = hn::Or(nans, hn::IsNaN(sums[r][half])); });
  if (hn::AllFalse(d, nans))
    return for_each_in_block([&](int r, int half)
                                 WAVEMMA_INLINE { store_codes(as_ints(sums[r][half]), place(r, half)); });
  std::array<V, 2 * kRowsAtOnce> saved;
  for_each_in_block([&](int r, int half) WAVEMMA_INLINE { saved[2 * r + half] = sums[r][half]; });
  for (int i = 0; i < 2 * kRowsAtOnce; ++i) find_payloads(i / 2, i % 2, saved[i]);
}

bool run_f32(const TileJob& job) {
  for (int row = 0; row < job.rows; row += kRowsAtOnce)
    run_fma_block(kFloats, job, job.a.values.data(), job.b.values.data(), row, 0);
  return true;
}

bool run_f64(const TileJob& job) {
  for (int col = 0; col < job.cols; col += kLanes) {
    for (int row = 0; row < job.rows; row += kRowsAtOnce) {
      run_fma_block(kDoubles, job, job.a.wide_values.data(), job.b.wide_values.data(), row, col);
    }
  }
  return true;
}

}  // namespace

TileKernels fma_kernels(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  const auto* model = std::get_if<ExactStep>(&datapath.arithmetic.algorithm);
  if (model == nullptr || !model->keeps_negative_zero || datapath.step_length() != 1 || op.saturate) return {};
  if (has_payloads(datapath.arithmetic.nans) && datapath.arithmetic.nans != NanRule::kPropagated) return {};
  if (*op.a != kF32 && *op.a != kF64) return {};
  TileKernels kernels;
  kernels.list.back() = {.run = *op.a == kF32 ? run_f32 : run_f64, .form = PanelForm::kCodes};
  return kernels;
}
#else
TileKernels fma_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(fma_kernels);
TileKernels select_fma_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(fma_kernels)(datapath); }

}  // namespace wavemma
#endif
