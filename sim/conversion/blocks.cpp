#include "wavemma/sim/conversion/blocks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "wavemma/sim/conversion/converter.h"
#include "wavemma/sim/conversion/loops.h"
#include "wavemma/sim/conversion/narrowing.h"
#include "wavemma/sim/conversion/regions.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/sim/vector/vectorised.h"

namespace wavemma {
namespace {

Index blocks_in(Index size, Index block) { return (size + block - 1) / block; }

/// Quantizes strips, which are one block high and `width` wide. Word holds an f32 or an f64.
///
/// An MX scale and an element together have at most 9 bits. So an inexact quotient is too far from every element, and
/// from every tie between two, to be rounded onto it, and rounding twice does no harm.
template <class Word>
class StripQuantizer {
 public:
  StripQuantizer(const Format& from, const BlockRule& rule, Index width)
      : rule_(rule),
        width_(width),
        widen_(from, kWide, {*rule.scale == kF32 ? Rounding::kNearestEven : Rounding::kTowardZero}),
        narrow_(kWide, *rule.element, {rule.rounding, Overflow::kSaturate}),
        line_(width),
        quotients_(width),
        per_column_(width),
        per_block_(blocks_in(width, rule.cols)),
        scale_values_(per_block_.size()) {}

  /// The rows of `elements` are `stride` apart.
  Losses quantize(const MatrixView& strip, std::byte* elements, Index stride, std::byte* scales) {
    const std::byte* words = row_of(strip, 0);
    find_largest(strip, words);
    const bool spoiled = choose_scales(scales);
    spread_scales();
    Losses losses;
    for (Index row = 0; row < strip.rows; ++row) {
      if (strip.rows > 1) words = row_of(strip, row);
      if (spoiled) losses += count_spoiled(words);
      divide(words);
      losses += narrow_(bytes_of(quotients_), 1, width_, elements + row * stride);
    }
    return losses;
  }

 private:
  using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
  using Signed = typename Narrowing<Word>::Signed;
  static constexpr const Format& kWide = kCarrier<Word>;
  static constexpr Signed kInfinity = Narrowing<Word>::kInfinity;
  static constexpr Word kNan = kWide.nan();

  static std::byte* bytes_of(std::vector<Word>& words) { return reinterpret_cast<std::byte*>(words.data()); }
  static Signed magnitude_at(const std::byte* words, Index at) {
    return load_entry<Word>(words, at) & Narrowing<Word>::kMagnitudeMask;
  }

  /// Its adjacent words, where they are or in `line_`.
  const std::byte* row_of(const MatrixView& strip, Index row) {
    const std::byte* const codes = strip.data + row * strip.row_stride * strip.format->storage_bytes();
    if (strip.col_stride == 1 && *strip.format == kWide) return codes;
    widen_(codes, strip.col_stride, width_, bytes_of(line_));
    return bytes_of(line_);
  }

  /// Calls body(block, first column, width). Loops of a known length need no remainder, so MX blocks get their own.
  template <class Body>
  void for_each_block(Body body) const {
    vectorised_copy([body, width = width_, cols = rule_.cols] {
      const auto visit = [&](auto known) {
        const Index whole = width / known;
        for (Index block = 0; block < whole; ++block) body(block, block * known, known);
        if (width % known != 0) body(whole, whole * known, width % known);
      };
      if (cols == 32) return visit(std::integral_constant<Index, 32>());
      if (cols == 16) return visit(std::integral_constant<Index, 16>());
      cols == 1 ? visit(std::integral_constant<Index, 1>()) : visit(cols);
    });
  }

  /// Leaves each block's largest magnitude in `per_block_`.
  void find_largest(const MatrixView& strip, const std::byte* first_row) {
    const std::byte* columns = first_row;
    if (strip.rows > 1) {
      std::ranges::fill(per_column_, 0);
      for (Index row = 0; row < strip.rows; ++row) {
        vectorised_copy(
            [words = row == 0 ? first_row : row_of(strip, row), largest = per_column_.data(), width = width_] {
              for (Index i = 0; i < width; ++i) largest[i] = std::max<Signed>(largest[i], magnitude_at(words, i));
            });
      }
      columns = bytes_of(per_column_);
    }
    for_each_block([columns, per_block = per_block_.data()](Index block, Index first, auto count) {
      Signed largest = 0;
      for (Index i = 0; i < count; ++i) largest = std::max(largest, magnitude_at(columns, first + i));
      per_block[block] = largest;
    });
  }

  /// What carries a magnitude into the next binade if, and only if, its scale is to be the next power of two.
  [[nodiscard]] Word scale_carry() const {
    const Format& element = *rule_.element;
    const int dropped_bits = kWide.fraction_bits - element.fraction_bits;
    const Word fraction_mask = (Word{1} << kWide.fraction_bits) - 1;
    if (rule_.scale_rounding == ScaleRounding::kEven) return Word{1} << (dropped_bits - 1);
    if (rule_.scale_rounding == ScaleRounding::kUp) return ~(element.largest() << dropped_bits) & fraction_mask;
    return 0;
  }

  void choose_powers_of_two(std::byte* codes) {
    const Signed offset = kWide.bias + rule_.element->max_exponent() - kE8m0.bias;
    vectorised_copy([=, carry = scale_carry(), largest = per_block_.data(), values = scale_values_.data(),
                     count = std::ssize(per_block_)] {
      for (Index i = 0; i < count; ++i) {
        const Signed field = (largest[i] + carry) >> kWide.fraction_bits;
        const Signed code = std::clamp<Signed>(field - offset, 0, kE8m0.largest());
        const Word normal = static_cast<Word>(code + kWide.bias - kE8m0.bias) << kWide.fraction_bits;
        values[i] = std::max(normal, std::bit_cast<Word>(static_cast<Float>(0x1p-127)));
        codes[i] = static_cast<std::byte>(code);
      }
    });
  }

  void choose_quotients(std::byte* codes) {
    const Format& scale = *rule_.scale;
    const Index count = std::ssize(per_block_);
    const auto target = static_cast<Float>(rule_.largest);
    const auto least = static_cast<Float>(to_double(scale, 1));
    const Float for_zero = scale == kF32 ? 1 : least;
    for (Index i = 0; i < count; ++i) {
      const Float quotient = std::bit_cast<Float>(per_block_[i]) / target;
      scale_values_[i] = std::bit_cast<Word>(quotient < least ? for_zero : quotient);
    }
    Converter(kWide, scale, {.overflow = Overflow::kSaturate})(bytes_of(scale_values_), 1, count, codes);
    Converter(scale, kWide)(codes, 1, count, bytes_of(scale_values_));
  }

  /// Fills `scale_values_` too. Returns whether a block has an infinity or NaN.
  bool choose_scales(std::byte* codes) {
    *rule_.scale == kE8m0 ? choose_powers_of_two(codes) : choose_quotients(codes);
    const bool spoiled = vectorised([&] { return std::ranges::max(per_block_) >= Word{kInfinity}; });
    if (!spoiled) return false;
    with_storage_type(*rule_.scale, [&]<class T>(T) {
      for (Index i = 0; i < std::ssize(per_block_); ++i) {
        if (per_block_[i] < Word{kInfinity}) continue;
        scale_values_[i] = kNan;
        store_entry(codes, i, static_cast<T>(rule_.scale->nan()));
      }
    });
    return true;
  }

  /// Leaves each column's scale in `per_column_`.
  void spread_scales() {
    for_each_block([values = scale_values_.data(), columns = per_column_.data()](Index block, Index first, auto count) {
      const Word value = values[block];
      for (Index i = 0; i < count; ++i) columns[first + i] = value;
    });
  }

  [[nodiscard]] Losses count_spoiled(const std::byte* words) const {
    Index lost = 0;
    for (Index i = 0; i < width_; ++i) lost += per_column_[i] == kNan && magnitude_at(words, i) <= kInfinity ? 1 : 0;
    return {.changed = lost, .not_finite = lost};
  }

  /// A quotient that underflows keeps a bit, and so still counts as lost.
  void divide(const std::byte* words) {
    vectorised_copy([words, scales = per_column_.data(), quotients = quotients_.data(), width = width_] {
      for (Index i = 0; i < width; ++i) {
        const auto value = load_entry<Float>(words, i);
        const Float quotient = value / std::bit_cast<Float>(scales[i]);
        const Word sticky = (quotient == 0 ? 1 : 0) & (value != 0 ? 1 : 0);
        quotients[i] = scales[i] == kNan ? 0 : std::bit_cast<Word>(quotient) | sticky;
      }
    });
  }

  BlockRule rule_;
  Index width_;
  Converter widen_;
  Converter narrow_;
  std::vector<Word> line_;
  std::vector<Word> quotients_;
  std::vector<Word> per_column_;
  std::vector<Word> per_block_;
  std::vector<Word> scale_values_;
};

template <class Word>
Losses quantize_region(const MatrixView& source, const BlockRule& rule, const MatrixRegion& region,
                       ScaledMatrix& result) {
  const DefaultFloatEnvironment environment;
  StripQuantizer<Word> quantizer(*source.format, rule, region.cols);
  Losses losses;
  for (Index row = region.row; row < region.row + region.rows; row += rule.rows) {
    const Index first_scale = row / rule.rows * result.scales.cols() + region.col / rule.cols;
    losses += quantizer.quantize(source.block(row, region.col, std::min(rule.rows, source.rows - row), region.cols),
                                 &result.values.bytes()[row * source.cols + region.col], source.cols,
                                 &result.scales.bytes()[first_scale * rule.scale->storage_bytes()]);
  }
  return losses;
}

}  // namespace

ScaledMatrix quantize_blocks(const MatrixView& source, BlockRule rule, const Progress& progress) {
  if (source.is_column_major()) {
    std::swap(rule.rows, rule.cols);
    const ScaledMatrix other = quantize_blocks(source.transposed(), rule, progress);
    return {Matrix(other.values.view().transposed()), Matrix(other.scales.view().transposed()), other.losses};
  }
  check_code_widths(source);
  ScaledMatrix result{.values = Matrix::uninitialized(*rule.element, source.rows, source.cols),
                      .scales = Matrix::uninitialized(*rule.scale, blocks_in(source.rows, rule.rows),
                                                      blocks_in(source.cols, rule.cols))};
  const bool in_f32 = fits_f32(*source.format) || *rule.scale == kF32;
  const auto quantize = in_f32 ? quantize_region<std::uint32_t> : quantize_region<std::uint64_t>;
  result.losses = sum_over_regions(
      source, rule.rows, rule.cols, rule.threads,
      [&](const MatrixRegion& region) { return quantize(source, rule, region, result); }, progress);
  return result;
}

}  // namespace wavemma
