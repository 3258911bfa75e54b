#include "wavemma/sim/mx.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "wavemma/sim/narrowing.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr int kLongestBlock = 32;

void check_options(const Format& element, const MxOptions& options) {
  if (element.is_integer() || !element.is_signed || element.width() > 8) {
    throw Error(fmt::format("{} cannot be an MX element; use e4m3fn, e5m2, e2m3, e3m2 or e2m1", element.name));
  }
  if (*options.scale != kE8m0 && *options.scale != kE4m3Fn && *options.scale != kE5m3) {
    throw Error(fmt::format("{} cannot be a block's scale; use e8m0, e4m3fn or e5m3", options.scale->name));
  }
  if (options.block != 16 && options.block != kLongestBlock) {
    throw Error(fmt::format("a block has 32 or 16 elements, not {}", options.block));
  }
}

/// The same finite value, with its leading one in bit 63.
Number normalised(Number x) {
  if (x.is_zero()) return x;
  return {.significand = x.significand << std::countl_zero(x.significand),
          .exponent = x.leading_exponent(),
          .fraction_bits = 63,
          .negative = x.negative};
}

/// Orders normalised values by magnitude.
std::pair<int, std::uint64_t> size_of(const Number& x) {
  return {x.is_zero() ? std::numeric_limits<int>::min() : x.exponent, x.significand};
}

/// A normalised value over a positive one of a few bits. A remainder sets the lowest bit, so the quotient rounds as the
/// exact one would.
Number divide(Number x, const Number& divisor) {
  x.exponent -= divisor.unit_exponent();
  if (divisor.significand == 1) return x;
  x.significand = (x.significand / divisor.significand) | (x.significand % divisor.significand == 0 ? 0 : 1);
  return x;
}

Code choose_scale(std::span<const Number> block, const Format& element, const Format& scale) {
  if (!std::ranges::all_of(block, &Number::is_finite)) return scale.nan();
  Number largest = std::ranges::max(block, {}, size_of);
  largest.negative = false;
  const Code smallest_scale = scale.has_zero ? 1 : 0;
  if (largest.is_zero()) return smallest_scale;
  const Number wanted = scale == kE8m0 ? Number::from_integer(1, largest.exponent - element.max_exponent())
                                       : divide(largest, decode(element, element.largest()));
  return std::max(encode(scale, wanted, {.overflow = Overflow::kSaturate}), smallest_scale);
}

/// Replaces a block's codes by its elements', and returns its scale.
Code quantize_block(const Format& from, std::span<Code> codes, const Format& element, const MxOptions& options,
                    Losses& losses) {
  std::array<Number, kLongestBlock> values;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Number value = decode(from, codes[i]);
    values[i] = value.is_finite() ? normalised(value) : value;
  }
  const Code scale_code = choose_scale(std::span(values).first(codes.size()), element, *options.scale);
  const Number scale = decode(*options.scale, scale_code);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (scale.is_nan()) {
      losses.add(*options.scale, {.code = scale_code, .inexact = !values[i].is_nan()});
      codes[i] = 0;
      continue;
    }
    const Encoded encoded = encode_checked(element, divide(values[i], scale), {options.rounding, Overflow::kSaturate});
    losses.add(element, encoded);
    codes[i] = encoded.code;
  }
  return scale_code;
}

/// The same for the usual block, and nothing for any other. Dividing by an E8M0 scale only moves the source's bias.
std::optional<Code> narrow_block(const Format& from, std::span<Code> codes, const Format& element,
                                 const MxOptions& options, Losses& losses) {
  if (options.scale->fraction_bits != 0 || !from.has_infinity()) return std::nullopt;
  const Code magnitude_mask = from.sign_bit() - 1;
  Code largest = 0;
  for (const Code code : codes) largest = std::max(largest, code & magnitude_mask);
  const int field = static_cast<int>(largest >> from.fraction_bits);
  const int exponent = field - from.bias - element.max_exponent();
  if (field == 0 || largest >= from.infinity() || std::abs(exponent) > kE8m0.bias) return std::nullopt;

  Format scaled = from;
  scaled.bias += exponent;
  if (!Narrowing::applies(scaled, element, {options.rounding, Overflow::kSaturate})) return std::nullopt;
  const Narrowing narrowing(scaled, element);
  Losses lost;
  for (Code& code : codes) code = narrowing(code, lost);
  losses += lost;
  return exponent + kE8m0.bias;
}

/// Fills in one row of scales, and the elements that they belong to.
template <class From>
Losses quantize_row(const MatrixView source, const MxOptions& options, Index row, MxMatrix& result) {
  const bool along_rows = options.axis == BlockAxis::kAlongRows;
  const Index source_step = along_rows ? source.col_stride : source.row_stride;
  const Index result_step = along_rows ? 1 : source.cols;
  const Format& element = result.values.format();
  std::byte* const out = result.values.bytes().data();
  std::array<Code, kLongestBlock> buffer{};
  Losses losses;
  for (Index col = 0; col < result.scales.cols(); ++col) {
    const Index top = along_rows ? row : row * options.block;
    const Index left = along_rows ? col * options.block : col;
    const Index length = std::min<Index>(options.block, along_rows ? source.cols - left : source.rows - top);
    const Index first = top * source.row_stride + left * source.col_stride;
    const std::span<Code> codes = std::span(buffer).first(length);
    for (Index i = 0; i < length; ++i) codes[i] = load_entry<From>(source.data, first + i * source_step);
    const std::optional<Code> scale = narrow_block(*source.format, codes, element, options, losses);
    result.scales.set(row, col, scale ? *scale : quantize_block(*source.format, codes, element, options, losses));
    for (Index i = 0; i < length; ++i)
      out[top * source.cols + left + i * result_step] = static_cast<std::byte>(codes[i]);
  }
  return losses;
}

}  // namespace

MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options,
                     const Progress& progress) {
  check_options(element, options);
  const auto blocks = [&](Index size) { return (size + options.block - 1) / options.block; };
  const bool along_rows = options.axis == BlockAxis::kAlongRows;
  MxMatrix result{.values = Matrix(element, source.rows, source.cols),
                  .scales = Matrix(*options.scale, along_rows ? source.rows : blocks(source.rows),
                                   along_rows ? blocks(source.cols) : source.cols)};
  const auto quantize_one_row = with_storage_type(*source.format, []<class From>(From) { return &quantize_row<From>; });
  result.losses = sum_over_rows(
      result.scales.rows(), result.scales.cols() * options.block, options.threads,
      [&](Index row) { return quantize_one_row(source, options, row, result); }, progress);
  return result;
}

}  // namespace wavemma
