// How kernels read the factors in their panels.

#if defined(WAVEMMA_SIM_VECTOR_FACTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMMA_SIM_VECTOR_FACTORS_INL_H
#undef WAVEMMA_SIM_VECTOR_FACTORS_INL_H
#else
#define WAVEMMA_SIM_VECTOR_FACTORS_INL_H
#endif

#include <type_traits>

#include "wavemma/sim/vector/lanes-inl.h"

#if WAVEMMA_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {

/// 32 vector registers, not 16.
constexpr bool kManyRegisters = WAVEMMA_AVX512 || HWY_ARCH_ARM_A64;

/// The factors of one step, as f32 or f64. A row of the tile is kParts vectors, and products are counted from the
/// step's first. Only with kFolds may the panels be folded.
template <class T, bool kSparse, bool kFolds = true>
class Factors {
  static constexpr hn::Repartition<T, decltype(kFloats)> kTag{};
  static constexpr int kWidth = hn::MaxLanes(kTag);

  static constexpr bool kMayFold = kFolds && kLanes == kTileRows && !kSparse;

 public:
  using Vector = decltype(hn::Zero(kTag));
  static constexpr int kParts = kTileCols / kWidth;

  /// Those of the panels' first step.
  HWY_INLINE explicit Factors(const TileJob& job)
      : a_{values_of(job.a), values_of(job.a) + (job.a.folded ? kFoldedRows : 0)},
        b_{values_of(job.b), values_of(job.b) + (job.b.folded ? 0 : kLanes)},
        a_terms_(terms_of(job.a)),
        b_terms_(terms_of(job.b)),
        meets_(job.a.meets.data()) {}

  /// Those of the step that starts `first` products later.
  [[nodiscard]] HWY_INLINE Factors from(std::size_t first) const {
    Factors later = *this;
    later.a_ = {a_[0] + first * kTileRows, a_[1] + first * kTileRows};
    later.a_terms_ += first * kTileRows;
    if constexpr (kSparse) {
      later.meets_ += first * kTileRows;
    } else {
      later.b_ = {b_[0] + first * kTileCols, b_[1] + first * kTileCols};
      later.b_terms_ += first * kLanes;
    }

    return later;
  }

  /// Those of the rows from `row` on. Offsets from there are constants, so they take no registers.
  [[nodiscard]] HWY_INLINE Factors below(std::size_t row) const {
    Factors lower = *this;
    lower.a_ = {a_[0] + row, a_[1] + row};
    lower.a_terms_ += row;
    if constexpr (kSparse) lower.meets_ += row;
    return lower;
  }

  /// Those of the tile's columns from vector `part` on. It does not take folded panels.
  [[nodiscard]] HWY_INLINE Factors right_of(std::size_t part) const {
    Factors right = *this;
    right.b_[0] += part * kWidth;
    return right;
  }

  [[nodiscard]] HWY_INLINE Vector a(std::size_t row, std::size_t p, int part) const {
    return hn::Set(kTag, a_[kMayFold ? 2 * part / kParts : 0][a_at(row, p)]);
  }
  [[nodiscard]] HWY_INLINE Vector b(std::size_t row, std::size_t p, int part) const {
    const T* const start = kMayFold ? b_[2 * part / kParts] + part % (kParts / 2) * kWidth : b_[0] + part * kWidth;
    return hn::Load(kTag, start + 2 * b_at(row, p));
  }
  [[nodiscard]] HWY_INLINE Vector product(std::size_t row, std::size_t p, int part) const {
    return a(row, p, part) * b(row, p, part);
  }

  /// The sum of the alignment terms of product p, for the whole row.
  [[nodiscard]] HWY_INLINE Halves terms(std::size_t row, std::size_t p) const {
    return hn::SaturatedAdd(as_halves(hn::Set(kWords, a_terms_[a_at(row, p)])),
                            as_halves(hn::Load(kWords, b_terms_ + b_at(row, p))));
  }

  /// The same for paired terms: of products p and p + 1, for an even p.
  [[nodiscard]] HWY_INLINE ByteLanes paired_terms(std::size_t row, std::size_t p) const {
    return hn::SaturatedAdd(hn::BitCast(kBytes, hn::Set(kWords, a_terms_[a_at(row, p)])),
                            hn::BitCast(kBytes, hn::Load(kWords, b_terms_ + b_at(row, p))));
  }

 private:
  static const T* values_of(const Panel& panel) {
    if constexpr (std::is_same_v<T, float>) {
      return panel.values.data();
    } else {
      return panel.wide_values.data();
    }
  }
  static const std::uint32_t* terms_of(const Panel& panel) {
    return (std::is_same_v<T, float> ? panel.terms : panel.wide_terms).data();
  }

  static HWY_INLINE std::size_t a_at(std::size_t row, std::size_t p) { return row + p * kTileRows; }
  [[nodiscard]] HWY_INLINE std::size_t b_at(std::size_t row, std::size_t p) const {
    return kSparse ? std::size_t{meets_[a_at(row, p)]} : p * kLanes;
  }

  std::array<const T*, 2> a_;  ///< For the tile's left and right half: see Panel::folded.
  std::array<const T*, 2> b_;
  const std::uint32_t* a_terms_;
  const std::uint32_t* b_terms_;
  const std::uint32_t* meets_;
};

/// Chains of multiply-adds go four rows by two vectors at a time: eight chains hide the latency of two FMA units.
constexpr int kRowsAtOnce = 4;

inline int rows_in_blocks(const TileJob& job) { return (job.rows + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce; }

template <class V>
using Block = std::array<std::array<V, 2>, kRowsAtOnce>;

/// Calls visit(r, half) for each vector of a block.
template <class Visit>
HWY_INLINE void for_each_in_block(const Visit& visit) {
  unroll<2 * kRowsAtOnce>([&](int i) WAVEMMA_INLINE { visit(i / 2, i % 2); });
}

/// Adds product p to the first block. The product must be exact in its type.
template <class StepFactors, class V>
HWY_INLINE void add_product(const StepFactors& factors, std::size_t p, Block<V>& sums) {
  for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
    sums[r][half] = hn::MulAdd(factors.a(r, p, 0), factors.b(r, p, half), sums[r][half]);
  });
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
