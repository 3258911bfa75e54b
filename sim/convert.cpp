#include "wavemma/sim/convert.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "wavemma/sim/conversion/converter.h"
#include "wavemma/sim/conversion/regions.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kPositionRule = "a position within a group of four is 0, 1, 2 or 3";

/// Throws Error for the first entry whose code `is_bad`.
template <class IsBad>
void refuse_entries(const MatrixView& matrix, IsBad is_bad, std::string_view reason) {
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index col = 0; col < matrix.cols; ++col) {
      const Code code = matrix.at(row, col);
      if (!is_bad(code)) continue;
      throw Error(fmt::format("entry [{}][{}] is {}; {}", row, col, to_decimal(*matrix.format, code), reason));
    }
  }
}

/// The rows as one, if they follow each other in memory.
MatrixView in_long_rows(const MatrixView& matrix) {
  if (matrix.row_stride != matrix.cols * matrix.col_stride) return matrix;
  return {matrix.format, matrix.data, 1, matrix.rows * matrix.cols, 0, matrix.col_stride};
}

Converted convert_rows(const MatrixView& source, const Format& format, const ConvertOptions& options,
                       const Progress& progress) {
  const Converter converter(*source.format, format, options.rounding);
  const MatrixView rows = in_long_rows(source);
  Matrix result = Matrix::uninitialized(format, source.rows, source.cols);
  const auto convert_region = [&](const MatrixRegion& region) {
    Losses losses;
    for (Index row = region.row; row < region.row + region.rows; ++row) {
      losses += converter(rows.block(row, region.col, 1, region.cols).data, rows.col_stride, region.cols,
                          &result.bytes()[(row * rows.cols + region.col) * format.storage_bytes()]);
    }
    return losses;
  };
  const Losses losses = sum_over_regions(rows, 1, 1, options.threads, convert_region, progress);
  return {std::move(result), losses};
}

/// In e4m3fnuz, infinities and NaNs all become one code, which no finite value saturates to.
bool has_non_finite(const MatrixView& source, int threads) {
  if (!source.format->has_nan()) return false;
  const Converted narrow =
      convert_rows(source.is_column_major() ? source.transposed() : source, kE4m3Fnuz, {.threads = threads}, {});
  return std::memchr(narrow.matrix.bytes().data(), kE4m3Fnuz.nan(), narrow.matrix.bytes().size()) != nullptr;
}

MatrixView as_codes(const MatrixView& source, const Format& format) {
  if (source.format->storage_bytes() != format.storage_bytes()) {
    throw Error(fmt::format("its {}-bit raw codes cannot be {}, whose codes go in uint{}",
                            8 * source.format->storage_bytes(), format.name, code_format(format).width()));
  }
  check_code_widths(source.as(format));
  return source.as(format);
}

void check_exact(const MatrixView& source, const Format& format, std::string_view rule) {
  const auto is_inexact = [&](Code code) {
    const Number value = decode(*source.format, code);
    return value.is_nan() ? !format.has_nan() : encode_checked(format, value).inexact;
  };
  refuse_entries(source, is_inexact, rule);
}

/// Refuses the values that no rounding can excuse.
void check_values(const MatrixView& source, const Format& format) {
  const Format& from = *source.format;
  if (from.is_integer() && !from.is_signed && !format.is_integer()) {
    throw Error(
        fmt::format("an array of {} may hold values or raw codes, so it cannot become {}; give values in a "
                    "signed type, or name the codes' format, as the last argument of row_major does",
                    from.name, format.name));
  }
  if (format == kE8m0) {
    check_exact(source, format, "an e8m0 scale is a power of two from 2^-127 to 2^127; raw codes go in uint8");
  } else if (!format.is_integer() && !format.is_signed) {
    const auto is_negative = [&](Code code) {
      const Number value = decode(from, code);
      return value.negative && !value.is_zero() && !value.is_nan();
    };
    refuse_entries(source, is_negative, fmt::format("{} has no sign", format.name));
  } else if (format.is_integer() && format.is_signed && from == code_format(format)) {
    throw Error(fmt::format("its type {} is unsigned, but the operand is {}", from.name, format.name));
  }
}

void refuse_out_of_range(const MatrixView& source, const Format& format) {
  const auto is_outside = [&](Code code) {
    const Number value = decode(*source.format, code);
    return value.is_finite() ? encode_checked(format, value).overflowed : value.is_infinity() && !format.has_infinity();
  };
  const Code largest = format.largest();
  const Code least = !format.is_signed ? 0 : format.sign_bit() | (format.is_integer() ? 0 : largest);
  refuse_entries(source, is_outside,
                 fmt::format("the range of {} is {} to {}. Scale the values, or saturate them with quantize",
                             format.name, to_double(format, least), to_double(format, largest)));
}

}  // namespace

void Losses::add(const Format& format, const Encoded& encoded) {
  if (!encoded.inexact) return;
  const Number result = decode(format, encoded.code);
  ++changed;
  if (!result.is_finite()) {
    ++not_finite;
  } else if (encoded.overflowed) {
    ++saturated;
  } else if (result.is_zero()) {
    ++zeroed;
  }
}

Losses& Losses::operator+=(const Losses& other) {
  changed += other.changed;
  saturated += other.saturated;
  zeroed += other.zeroed;
  not_finite += other.not_finite;
  return *this;
}

std::string to_string(const Losses& losses) {
  return fmt::format("{} changed, {} saturated, {} became zero{}", quantity(losses.changed, "value"), losses.saturated,
                     losses.zeroed,
                     losses.not_finite == 0 ? "" : fmt::format(", {} became infinite or NaN", losses.not_finite));
}

Losses sum_over_rows(Index rows, Index row_length, int threads, const std::function<Losses(Index)>& body,
                     const Progress& progress) {
  constexpr Index kEntriesPerTask = 1 << 16;
  const Index rows_per_task = 1 + kEntriesPerTask / (row_length + 1);
  std::vector<Losses> parts((rows + rows_per_task - 1) / rows_per_task);
  parallel_for(std::ssize(parts), threads, [&](Index task, int worker) {
    if (worker == 0 && progress && !progress(static_cast<double>(task) / parts.size())) throw Cancelled();
    const Index end = std::min(rows, (task + 1) * rows_per_task);
    for (Index row = task * rows_per_task; row < end; ++row) parts[task] += body(row);
  });
  Losses total;
  for (const Losses& part : parts) total += part;
  return total;
}

void check_code_widths(const MatrixView& matrix) {
  if (codes_fit(matrix)) return;
  const Format& format = *matrix.format;
  refuse_entries(
      matrix.as(kU8), [mask = format.code_mask()](Code code) { return code > mask; },
      format == kU2
          ? fmt::format("{}; store one per byte, not packed", kPositionRule)
          : fmt::format("a code of {} has {} bits; store one code per byte, not packed", format.name, format.width()));
}

Converted convert(const MatrixView& source, const Format& format, const ConvertOptions& options,
                  const Progress& progress) {
  check_code_widths(source);
  const bool by_columns = source.is_column_major();
  Converted result = convert_rows(by_columns ? source.transposed() : source, format, options, progress);
  if (by_columns) result.matrix = Matrix(result.matrix.view().transposed());
  // Infinities and NaNs that the format cannot stand for came out as saturated.
  if (!format.has_nan() && result.losses.saturated != 0 && has_non_finite(source, options.threads)) {
    refuse_entries(
        source, [&](Code code) { return !decode(*source.format, code).is_finite(); },
        fmt::format("{} has only finite values", format.name));
  }
  return result;
}

bool is_read_as_codes(const Format& type, const Format& format, bool untyped) {
  return untyped || type == format || (type == kU8 && (format == kE8m0 || format == kU2)) ||
         (type == kF32 && format == kXf32);
}

OperandMatrix to_operand(const MatrixView& source, const Format& format, bool untyped, int threads,
                         const Progress& progress) {
  if (is_read_as_codes(*source.format, format, untyped)) return {.borrowed = as_codes(source, format)};

  check_values(source, format);
  Converted copy = convert(source, container_format(format), {.threads = threads}, progress);
  if (format == kU2 && copy.losses.changed != 0) check_exact(source, format, kPositionRule);
  if (copy.losses.saturated + copy.losses.not_finite != 0) refuse_out_of_range(source, container_format(format));
  copy.matrix = Matrix(format, source.rows, source.cols, std::move(copy.matrix).release());
  return {.copy = std::move(copy)};
}

}  // namespace wavemma
