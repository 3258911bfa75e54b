// Vector types and primitives that the kernels share. Included once for each of Highway's targets.

#if defined(WAVEMMA_SIM_VECTOR_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_LANES_INL_H
#undef WAVEMMA_SIM_VECTOR_LANES_INL_H
#else
#define WAVEMMA_SIM_VECTOR_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "wavemma/sim/vector/kernels.h"

// The kernels keep vectors in arrays and split their lanes in two. Other targets get the scalar path.
#undef WAVEMMA_HAS_VECTORS
#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE || !HWY_HAVE_FLOAT64
#define WAVEMMA_HAS_VECTORS 0
#else
#define WAVEMMA_HAS_VECTORS 1
#endif

#undef WAVEMMA_AVX512
#define WAVEMMA_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

// For lambdas.
#define WAVEMMA_INLINE __attribute__((always_inline)) HWY_ATTR

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kMaxTileCols / 2> kFloats;
constexpr hn::Repartition<std::int32_t, decltype(kFloats)> kInts;
constexpr hn::Repartition<std::uint32_t, decltype(kFloats)> kWords;
constexpr hn::Repartition<std::uint16_t, decltype(kFloats)> kHalves;
constexpr hn::Repartition<std::uint8_t, decltype(kFloats)> kBytes;
constexpr hn::Repartition<double, decltype(kFloats)> kDoubles;
constexpr hn::Repartition<std::int64_t, decltype(kFloats)> kLongs;

using Floats = decltype(hn::Zero(kFloats));
using Ints = decltype(hn::Zero(kInts));
using Words = decltype(hn::Zero(kWords));
using Halves = decltype(hn::Zero(kHalves));
using ByteLanes = decltype(hn::Zero(kBytes));
using Doubles = decltype(hn::Zero(kDoubles));
using Longs = decltype(hn::Zero(kLongs));
using WideMask = decltype(hn::FirstN(kDoubles, 0));
using IntMask = decltype(hn::FirstN(kInts, 0));

constexpr int kLanes = hn::MaxLanes(kFloats);
constexpr int kWideLanes = kLanes / 2;
constexpr int kTileCols = 2 * kLanes;
constexpr int kTileSize = kTileRows * kTileCols;

/// Calls visit(0) to visit(kCount - 1) without a loop, so that small arrays stay in registers.
template <int kCount, class Visit>
HWY_INLINE void unroll(const Visit& visit) {
  if constexpr (kCount > 0) {
    unroll<kCount - 1>(visit);
    visit(kCount - 1);
  }
}

/// Calls finish(row, start(row)) for each row, software-pipelined. Both halves are long dependency chains, so one row's
/// finish is placed beside the next row's start, where the CPU can execute them at the same time.
template <class Start, class Finish>
HWY_INLINE void pipeline(int rows, const Start& start, const Finish& finish) {
  auto started = start(0);
  for (int row = 1; row < rows; ++row) {
    finish(row - 1, started);
    started = start(row);
  }
  finish(rows - 1, started);
}

/// {compute(0), compute(1), ...}. Kernels take each stage of a step across several vectors at once: the CPU overlaps
/// neighbouring instructions far better than it does distant ones.
template <int kCount, class Compute>
HWY_INLINE auto each(const Compute& compute) {
  std::array<decltype(compute(0)), kCount> results;
  unroll<kCount>([&](int i) WAVEMMA_INLINE { results[i] = compute(i); });
  return results;
}

HWY_INLINE Floats floats(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints ints(std::int64_t value) { return hn::Set(kInts, static_cast<std::int32_t>(value)); }
HWY_INLINE Halves halves(int value) { return hn::Set(kHalves, static_cast<std::uint16_t>(value)); }
HWY_INLINE Longs longs(std::int64_t value) { return hn::Set(kLongs, value); }
HWY_INLINE Doubles doubles(double value) { return hn::Set(kDoubles, value); }

template <class V>
HWY_INLINE Floats as_floats(V bits) {
  return hn::BitCast(kFloats, bits);
}
template <class V>
HWY_INLINE Ints as_ints(V bits) {
  return hn::BitCast(kInts, bits);
}
template <class V>
HWY_INLINE Words as_words(V bits) {
  return hn::BitCast(kWords, bits);
}
template <class V>
HWY_INLINE Halves as_halves(V bits) {
  return hn::BitCast(kHalves, bits);
}
template <class V>
HWY_INLINE Doubles as_doubles(V bits) {
  return hn::BitCast(kDoubles, bits);
}
template <class V>
HWY_INLINE Longs as_longs(V bits) {
  return hn::BitCast(kLongs, bits);
}

HWY_INLINE Ints load_codes(const std::uint32_t* codes) { return as_ints(hn::Load(kWords, codes)); }
HWY_INLINE void store_codes(Ints codes, std::uint32_t* to) { hn::Store(as_words(codes), kWords, to); }

constexpr std::int64_t kSignBit = 0x80000000;
constexpr std::int64_t kExponentMask = 0x7f800000;
/// One binade in the bits of an f32.
constexpr std::int64_t kBinade = 1 << 23;

/// The bits of the f32 2^exponent.
constexpr std::int64_t power_bits(int exponent) { return (127 + exponent) * kBinade; }

/// 1 / x for a power of two, with its sign. 2^127 gives 0.
HWY_INLINE Floats reciprocal_of_power(Ints bits) { return as_floats(ints(2 * power_bits(0)) - bits); }

/// Rounds toward zero; lanes beyond the range of i32 give anything. ConvertTo saturates, which slows the kernels by
/// a fifth.
HWY_INLINE Ints truncate(Floats x) {
#if WAVEMMA_AVX512
  return Ints{_mm512_cvttps_epi32(x.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(kInts, x);
#endif
}

/// Rounds down, likewise.
HWY_INLINE Ints floor_to_ints(Floats x) {
#if WAVEMMA_AVX512
  return Ints{_mm512_cvt_roundps_epi32(x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#else
  return truncate(hn::Floor(x));
#endif
}

/// The lower (0) or upper (1) half of the lanes, as f64.
HWY_INLINE Doubles widen(Floats x, int part) {
  const hn::Half<decltype(kFloats)> half;
  return hn::PromoteTo(kDoubles, part == 0 ? hn::LowerHalf(half, x) : hn::UpperHalf(half, x));
}

HWY_INLINE Ints set_last_bit(IntMask lanes, Ints x) {
#if WAVEMMA_AVX512
  return hn::IfThenElse(lanes, hn::Or(x, ints(1)), x);  // One masked instruction.
#else
  return hn::Or(x, hn::IfThenElseZero(lanes, ints(1)));
#endif
}

/// Divides by 2^count toward minus infinity, for any count >= 0.
HWY_INLINE Ints shift_down(Ints x, Ints count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return x >> count;  // The instruction itself limits the count.
#else
  return x >> hn::Min(count, ints(31));
#endif
}

// To align a group of products, a kernel multiplies them by 2^(24 - n), where n is the largest sum of two factors'
// exponents. Finding n in 16-bit lanes handles both of the tile's vectors with one instruction.
//
// So each factor has a 16-bit *alignment term*, chosen so that the sum of two terms is the upper half of the f32
// 2^(24 - the product's exponent). The minimum of those sums over the group is then the wanted scale. A zero's term is
// 0xffff and the sum saturates, so a zero product is never the minimum.
constexpr int kAlignmentBits = 24;
constexpr int kTermBinade = 1 << 7;
constexpr int kTermOfOne = (127 + kAlignmentBits) * kTermBinade / 2;
constexpr int kLargestTermExponent = kTermOfOne / kTermBinade;

// *Paired terms* halve that work for a dense A, whose neighbouring products meet neighbouring k. Each is a byte, and
// the sum of two is the scale's exponent field. That of a 1 is this in a column, and one more in a row.
constexpr int kPairedTermOfOne = kLargestTermExponent;

/// The f32 bits that the terms for the tile's left (0) or right (1) vector stand for.
HWY_INLINE Ints unpack_terms(Halves terms, int half) {
  return half == 0 ? hn::ShiftLeft<16>(as_ints(terms)) : hn::And(as_ints(terms), ints(0xffff0000));
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
