// Runs of codes from any format to any other, in SIMD. A code is widened to f32 or f64, which is exact, and that is
// rounded once. Only the scale formats and integers beyond 32 bits go one by one.
#pragma once

#include "wavemma/sim/convert.h"

namespace wavemma {

/// What becomes of infinities and NaNs.
enum class NonFinite {
  /// An infinity becomes NaN in a format that has only that, and a NaN becomes the usual quiet one. In a format with
  /// neither, both count as saturated.
  kStay,
  /// An infinity overflows as a finite value does, and a NaN keeps the high bits of its payload between IEEE formats.
  /// A code that needs no conversion is kept whole. A NaN throws Error if the format has none.
  kAsInstruction,
};

class Converter {
 public:
  Converter(const Format& from, const Format& to, EncodeOptions options = {}, NonFinite non_finite = NonFinite::kStay)
      : from_(&from), to_(&to), options_(options), non_finite_(non_finite) {}

  /// Converts `count` codes that lie `stride` entries apart, to adjacent ones elsewhere.
  Losses operator()(const std::byte* source, Index stride, Index count, std::byte* out) const;

  /// The scalar definition.
  [[nodiscard]] Code operator()(Code code, Losses& losses) const;

 private:
  template <class Word>
  Losses convert_through(const std::byte* source, Index stride, Index count, std::byte* out) const;
  template <class Word>
  void mend_non_finite(const std::byte* words, Index count, Word* codes, Losses& losses) const;
  Losses convert_singly(const std::byte* source, Index stride, Index count, std::byte* out) const;

  const Format* from_;
  const Format* to_;
  EncodeOptions options_;
  NonFinite non_finite_;
};

/// Whether f32 has every value of the format.
[[nodiscard]] constexpr bool fits_f32(const Format& format) { return format.width() < 32 || format.exponent_bits == 8; }

}  // namespace wavemma
