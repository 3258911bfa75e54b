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

/// Whether some panel values can stay in registers while a kernel goes through the rows.
constexpr bool kManyRegisters = WAVEMMA_AVX512 || HWY_ARCH_ARM_A64;

/// The factors of one step, as f32 or f64. A row of the tile is kParts vectors, and products are counted from the
/// step's first. The columns' values for kHeld products are loaded once. Only with kFolds may the panels be folded.
template <class T, bool kSparse, int kHeld = 0, bool kFolds = true>
class Factors {
  static constexpr hn::Repartition<T, decltype(kFloats)> kTag{};
  static constexpr int kWidth = hn::MaxLanes(kTag);
  static constexpr bool kHolds = kHeld > 0 && kManyRegisters && !kSparse;
  static constexpr bool kMayFold = kFolds && kLanes == kTileRows && !kSparse;

 public:
  using Vector = decltype(hn::Zero(kTag));
  static constexpr int kParts = kTileCols / kWidth;

  /// Those of the panels' first step.
  HWY_INLINE explicit Factors(const TileJob& job) : Factors(job, values_of(job.a), values_of(job.b)) {}

  /// Reads other arrays of the panels in place of their values.
  HWY_INLINE Factors(const TileJob& job, const T* a, const T* b)
      : a_{a, a + (job.a.folded ? kFoldedRows : 0)},
        b_{b, b + (job.b.folded ? 0 : kLanes)},
        a_terms_(terms_of(job.a)),
        b_terms_(terms_of(job.b)),
        meets_(job.a.meets.data()) {}

  /// Those of the step that starts `first` products later.
  [[nodiscard]] HWY_INLINE Factors from(std::size_t first) const {
    Factors later = *this;
    later.a_start_ += first * kTileRows;
    later.b_start_ += first * kLanes;
    if constexpr (kHolds)
      unroll<kHeld * kParts>([&](int i) WAVEMMA_INLINE { later.held_[i] = later.load_b(0, i / kParts, i % kParts); });
    return later;
  }

  [[nodiscard]] HWY_INLINE Vector a(std::size_t row, std::size_t p, int part) const {
    return hn::Set(kTag, a_[kMayFold ? 2 * part / kParts : 0][a_at(row, p)]);
  }
  [[nodiscard]] HWY_INLINE Vector b(std::size_t row, std::size_t p, int part) const {
    if constexpr (kHolds) return held_[p * kParts + part];
    return load_b(row, p, part);
  }
  [[nodiscard]] HWY_INLINE Vector product(std::size_t row, std::size_t p, int part) const {
    return a(row, p, part) * b(row, p, part);
  }

  /// The sum of the alignment terms of product p, for the whole row.
  [[nodiscard]] HWY_INLINE Halves terms(std::size_t row, std::size_t p) const {
    return hn::SaturatedAdd(as_halves(hn::Set(kWords, a_terms_[a_at(row, p)])),
                            as_halves(hn::Load(kWords, b_terms_ + b_at(row, p))));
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

  [[nodiscard]] HWY_INLINE std::size_t a_at(std::size_t row, std::size_t p) const {
    return a_start_ + row + p * kTileRows;
  }
  [[nodiscard]] HWY_INLINE std::size_t b_at(std::size_t row, std::size_t p) const {
    return kSparse ? meets_[a_at(row, p)] : b_start_ + p * kLanes;
  }
  [[nodiscard]] HWY_INLINE Vector load_b(std::size_t row, std::size_t p, int part) const {
    const T* const start = kMayFold ? b_[2 * part / kParts] + part % (kParts / 2) * kWidth : b_[0] + part * kWidth;
    return hn::Load(kTag, start + 2 * b_at(row, p));
  }

  std::array<const T*, 2> a_;  ///< For the tile's left and right half: see Panel::folded.
  std::array<const T*, 2> b_;
  const std::uint32_t* a_terms_;
  const std::uint32_t* b_terms_;
  const std::uint32_t* meets_;
  std::size_t a_start_ = 0;
  std::size_t b_start_ = 0;
  std::array<Vector, kHolds ? kHeld * kParts : 0> held_{};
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

/// Adds product p to the block that starts at this row and vector. The product must be exact in its type.
template <class StepFactors, class V>
HWY_INLINE void add_product(const StepFactors& factors, std::size_t row, int part, std::size_t p, Block<V>& sums) {
  for_each_in_block([&](int r, int half) WAVEMMA_INLINE {
    sums[r][half] = hn::MulAdd(factors.a(row + r, p, 0), factors.b(row + r, p, part + half), sums[r][half]);
  });
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
