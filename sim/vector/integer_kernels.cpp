// The vector twin of IntegerStep: dot products of pairs of 16-bit integers.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/integer_kernels.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/factors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
#if WAVEMMA_HAS_VECTORS
namespace {

constexpr std::int64_t kLargestPanelSum = 1 << 24;
static_assert(kMaxPanelProducts * 255 * 255 < kLargestPanelSum);

/// sum + the dot product of each lane's two halves.
template <bool kVnni>
HWY_INLINE Ints add_pairs(Ints sum, Ints a, Ints b) {
#if WAVEMMA_AVX512
  if constexpr (kVnni) {
    // Highway has this instruction only in a further target, for which all kernels would be compiled again.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
#endif
  const hn::RebindToSigned<decltype(kHalves)> d;
  Ints other = ints(0);
  const Ints first = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(d, a), hn::BitCast(d, b), ints(0), other);
  return sum + hn::RearrangeToOddPlusEven(first, other);
}

HWY_INLINE Ints saturating_add(Ints x, Ints y) {
  const Ints sum = as_ints(as_words(x) + as_words(y));
  const Ints overflow = hn::And(hn::Xor(sum, x), hn::Xor(sum, y));
  return hn::IfThenElse(overflow < ints(0), hn::Xor(hn::BroadcastSignBit(y), ints(~kSignBit)), sum);
}

template <bool kVnni>
bool run_integer(const TileJob& job) {
  const std::uint32_t* const a = job.a.terms.data();
  const std::uint32_t* const b = job.b.terms.data();
  const std::size_t pairs = job.b.depth / 2;
  for (std::size_t row = 0, rows = job.rows; row < rows; row += kRowsAtOnce) {
    const auto place = [&](int r, int half) { return job.accumulators + (row + r) * kTileCols + half * kLanes; };
    const auto sum_pairs = [&](std::size_t first, std::size_t end) WAVEMMA_INLINE {
      Block<Ints> sums;
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE { sums[r][half] = ints(0); });
#pragma GCC unroll 4
      for (std::size_t pair = first; pair < end; ++pair) {
        for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
          sums[r][half] = add_pairs<kVnni>(sums[r][half], ints((a + row + pair * kTileRows)[r]),
                                           load_codes(b + pair * kTileCols + half * kLanes));
        });
      }
      return sums;
    };

    // An accumulator that is further than a panel's sum from both limits cannot saturate.
    IntMask near_limit = hn::FirstN(kInts, 0);
    if (job.datapath.operation.saturate) {
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        const Ints c = load_codes(place(r, half));
        near_limit = hn::Or(near_limit, hn::Xor(c, hn::BroadcastSignBit(c)) > ints(kSignBit - kLargestPanelSum));
      });
    }
    if (hn::AllFalse(kInts, near_limit)) {
      const Block<Ints> sums = sum_pairs(0, pairs);
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        store_codes(as_ints(as_words(load_codes(place(r, half))) + as_words(sums[r][half])), place(r, half));
      });
      continue;
    }
    const std::size_t step_pairs = pairs * job.step_length / job.a.depth;
    for (std::size_t first = 0; first < pairs; first += step_pairs) {
      const Block<Ints> sums = sum_pairs(first, first + step_pairs);
      for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
        store_codes(saturating_add(load_codes(place(r, half)), sums[r][half]), place(r, half));
      });
    }
  }
  return true;
}

}  // namespace

TileKernels integer_kernels(const Datapath& datapath) {
  const int length = datapath.step_length();
  if (datapath.operation.saturate && (length % 2 != 0 || datapath.products() % length != 0)) return {};
  TileKernels kernels;
  kernels.list.back() = {.run = run_integer<false>, .form = PanelForm::kIntegerPairs};
#if WAVEMMA_AVX512
  if (__builtin_cpu_supports("avx512vnni")) kernels.list.back().run = run_integer<true>;
#endif
  return kernels;
}
#else
TileKernels integer_kernels(const Datapath& /*datapath*/) { return {}; }
#endif
}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(integer_kernels);
TileKernels select_integer_kernels(const Datapath& datapath) { return HWY_DYNAMIC_DISPATCH(integer_kernels)(datapath); }

}  // namespace wavemma
#endif
