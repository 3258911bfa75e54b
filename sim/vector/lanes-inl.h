// Vector types and primitives that the kernels share. Included once for each of Highway's targets.

#if defined(WAVEMMA_SIM_VECTOR_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_LANES_INL_H
#undef WAVEMMA_SIM_VECTOR_LANES_INL_H
#else
#define WAVEMMA_SIM_VECTOR_LANES_INL_H
#endif

#include <hwy/highway.h>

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
constexpr hn::Repartition<double, decltype(kFloats)> kDoubles;
constexpr hn::Repartition<std::int64_t, decltype(kFloats)> kLongs;

using Floats = decltype(hn::Zero(kFloats));
using Ints = decltype(hn::Zero(kInts));
using Words = decltype(hn::Zero(kWords));
using Halves = decltype(hn::Zero(kHalves));
using Doubles = decltype(hn::Zero(kDoubles));
using IntMask = decltype(hn::FirstN(kInts, 0));

constexpr int kLanes = hn::MaxLanes(kFloats);
constexpr int kTileCols = 2 * kLanes;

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

HWY_INLINE Floats floats(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints ints(std::int64_t value) { return hn::Set(kInts, static_cast<std::int32_t>(value)); }
HWY_INLINE Halves halves(int value) { return hn::Set(kHalves, static_cast<std::uint16_t>(value)); }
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
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Ints{_mm512_cvttps_epi32(x.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(kInts, x);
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

/// A bit for each lane, lane 0 lowest.
template <class D, class Mask>
HWY_INLINE std::uint32_t lane_bits(D d, Mask mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | bytes[1] << 8;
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

/// The f32 bits that the terms for the tile's left (0) or right (1) vector stand for.
HWY_INLINE Ints unpack_terms(Halves terms, int half) {
  return half == 0 ? hn::ShiftLeft<16>(as_ints(terms)) : hn::And(as_ints(terms), ints(0xffff0000));
}

/// The arrays of a job's panels. A local copy lets the compiler keep them in registers.
struct PanelArrays {
  explicit PanelArrays(const TileJob& job)
      : a_values(job.a.values.data()),
        a_wide_values(job.a.wide_values.data()),
        a_terms(job.a.terms.data()),
        meets(job.a.meets.data()),
        b_values(job.b.values.data()),
        b_wide_values(job.b.wide_values.data()),
        b_terms(job.b.terms.data()),
        right_a_values(a_values + (job.a.folded ? kFoldedRows : 0)),
        right_b_values(b_values + (job.b.folded ? 0 : kLanes)) {}

  const float* a_values;
  const double* a_wide_values;
  const std::uint32_t* a_terms;
  const std::uint32_t* meets;
  const float* b_values;
  const double* b_wide_values;
  const std::uint32_t* b_terms;
  const float* right_a_values;  ///< For the tile's right vector: see Panel::folded.
  const float* right_b_values;
};

/// The factors of one row of the tile, with products counted from `first`.
template <bool kSparse>
class RowFactors {
 public:
  HWY_INLINE RowFactors(const PanelArrays& arrays, std::size_t row, std::size_t first)
      : arrays_(arrays), a_start_(first * kTileRows + row), b_start_(first * kLanes) {}

  [[nodiscard]] HWY_INLINE Floats a(int p) const { return floats(arrays_.a_values[a_at(p)]); }
  [[nodiscard]] HWY_INLINE Floats b(int p, int half) const {
    return hn::Load(kFloats, arrays_.b_values + 2 * b_at(p) + half * kLanes);
  }
  [[nodiscard]] HWY_INLINE Floats product(int p, int half) const {
    if (kLanes != kTileRows || kSparse || half == 0) return a(p) * b(p, half);
    return floats(arrays_.right_a_values[a_at(p)]) * hn::Load(kFloats, arrays_.right_b_values + 2 * b_at(p));
  }

  [[nodiscard]] HWY_INLINE Doubles wide_a(int p) const { return doubles(arrays_.a_wide_values[a_at(p)]); }
  [[nodiscard]] HWY_INLINE Doubles wide_b(int p, int quarter) const {
    return hn::Load(kDoubles, arrays_.b_wide_values + 2 * b_at(p) + quarter * kLanes / 2);
  }

  /// The sum of the alignment terms of product p, for both vectors.
  [[nodiscard]] HWY_INLINE Halves terms(int p) const {
    return hn::SaturatedAdd(hn::BitCast(kHalves, hn::Set(kWords, arrays_.a_terms[a_at(p)])),
                            hn::BitCast(kHalves, hn::Load(kWords, arrays_.b_terms + b_at(p))));
  }

 private:
  [[nodiscard]] HWY_INLINE std::size_t a_at(std::size_t p) const { return a_start_ + p * kTileRows; }
  [[nodiscard]] HWY_INLINE std::size_t b_at(std::size_t p) const {
    return kSparse ? arrays_.meets[a_at(p)] : b_start_ + p * kLanes;
  }

  const PanelArrays& arrays_;
  std::size_t a_start_;
  std::size_t b_start_;
};

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
