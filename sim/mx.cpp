#include "wavemma/sim/mx.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "wavemma/isa/error.h"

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

/// Fills in the scale at (row, col) and the elements that it belongs to.
void quantize_block(const MatrixView& source, const MxOptions& options, Index row, Index col, MxMatrix& result,
                    Losses& losses) {
  const bool along_rows = options.axis == BlockAxis::kAlongRows;
  const Index first = (along_rows ? col : row) * options.block;
  const auto place = [&](Index i) { return along_rows ? std::pair(row, first + i) : std::pair(first + i, col); };
  const Index length = std::min<Index>(options.block, (along_rows ? source.cols : source.rows) - first);

  std::array<Number, kLongestBlock> values;
  for (Index i = 0; i < length; ++i) {
    const Number value = decode(*source.format, source.at(place(i).first, place(i).second));
    values[i] = value.is_finite() ? normalised(value) : value;
  }
  const Format& element = result.values.format();
  const Code scale_code = choose_scale(std::span(values).first(length), element, *options.scale);
  result.scales.set(row, col, scale_code);

  const Number scale = decode(*options.scale, scale_code);
  for (Index i = 0; i < length; ++i) {
    if (scale.is_nan()) {
      losses.add(*options.scale, {.code = scale_code, .inexact = !values[i].is_nan()});
      continue;
    }
    const Encoded encoded = encode_checked(element, divide(values[i], scale), {options.rounding, Overflow::kSaturate});
    losses.add(element, encoded);
    result.values.set(place(i).first, place(i).second, encoded.code);
  }
}

}  // namespace

MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options) {
  check_options(element, options);
  const auto blocks = [&](Index size) { return (size + options.block - 1) / options.block; };
  const bool along_rows = options.axis == BlockAxis::kAlongRows;
  MxMatrix result{.values = Matrix(element, source.rows, source.cols),
                  .scales = Matrix(*options.scale, along_rows ? source.rows : blocks(source.rows),
                                   along_rows ? blocks(source.cols) : source.cols)};
  const Index scales_in_row = result.scales.cols();
  result.losses = sum_over_rows(result.scales.rows(), scales_in_row * options.block, options.threads, [&](Index row) {
    Losses losses;
    for (Index col = 0; col < scales_in_row; ++col) quantize_block(source, options, row, col, result, losses);
    return losses;
  });
  return result;
}

}  // namespace wavemma
