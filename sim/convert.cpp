#include "wavemma/sim/convert.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "wavemma/isa/error.h"

namespace wavemma {
namespace {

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

/// The usual conversion, from an IEEE format to one with less precision and no more range, without a branch that
/// depends on the data. It gives what encode_checked gives, several times faster.
class Narrowing {
 public:
  static bool applies(const Format& from, const Format& to, EncodeOptions options) {
    return from.has_infinity() && from.ignored_bits == 0 && !to.is_integer() && to.is_signed && to.ignored_bits == 0 &&
           to.fraction_bits < from.fraction_bits && to.min_exponent() >= from.min_exponent() &&
           options.rounding == Rounding::kNearestEven && options.overflow == Overflow::kSaturate;
  }

  Narrowing(const Format& from, const Format& to)
      : fraction_bits_(from.fraction_bits),
        dropped_bits_(from.fraction_bits - to.fraction_bits),
        lowest_normal_field_(to.min_exponent() + from.bias),
        magnitude_mask_(from.sign_bit() - 1),
        infinity_(from.infinity()),
        largest_(to.largest()),
        sign_bit_(to.sign_bit()),
        least_signed_(to.specials == Specials::kNanAtNegativeZero ? 1 : 0) {}

  [[nodiscard]] bool takes(Code code) const { return (code & magnitude_mask_) < infinity_; }

  [[nodiscard]] Code operator()(Code code, Losses& losses) const {
    const Code magnitude = code & magnitude_mask_;
    const int field = std::max(static_cast<int>(magnitude >> fraction_bits_), 1);
    // Lowering the exponent field to 1 leaves the significand with its hidden bit; a normal result keeps the rest.
    const int lowest_field = std::min(field, lowest_normal_field_);
    const Code rebiased = magnitude - (static_cast<Code>(lowest_field - 1) << fraction_bits_);
    const int shift = std::min(dropped_bits_ + lowest_normal_field_ - lowest_field, 62);
    const Code rounded = (rebiased + (Code{1} << (shift - 1)) - 1 + ((rebiased >> shift) & 1)) >> shift;
    const Code result = std::min(rounded, largest_);
    losses.changed += static_cast<int>((result << shift) != rebiased);
    losses.saturated += static_cast<int>(rounded > largest_);
    losses.zeroed += static_cast<int>(result == 0) - static_cast<int>(magnitude == 0);
    return result | (sign_bit_ * (static_cast<Code>(code > magnitude) & static_cast<Code>(result >= least_signed_)));
  }

 private:
  int fraction_bits_;
  int dropped_bits_;
  int lowest_normal_field_;
  Code magnitude_mask_;
  Code infinity_;
  Code largest_;
  Code sign_bit_;
  Code least_signed_;  ///< The smallest magnitude that can be negative.
};

/// Infinities and NaNs that the format cannot stand for come out as saturated; convert() then looks for them.
Code convert_code(const Format& from, Code code, const Format& to, EncodeOptions options, Losses& losses) {
  Number value = decode(from, code);
  if (!value.is_finite()) options.overflow = Overflow::kInfinity;
  if (value.is_nan() && !to.has_nan()) value.kind = Number::Kind::kInfinity;
  const Encoded encoded = encode_checked(to, value, options);
  losses.add(to, encoded);
  return encoded.code;
}

template <class From, class To>
Losses convert_row(const MatrixView source, Index row, const Format& to, EncodeOptions options, std::byte* out) {
  std::optional<Narrowing> narrowing;
  if (Narrowing::applies(*source.format, to, options)) narrowing.emplace(*source.format, to);
  Losses narrowed;
  Losses others;
  for (Index col = 0; col < source.cols; ++col) {
    const Code code = load_entry<From>(source.data, row * source.row_stride + col * source.col_stride);
    const Code result = narrowing && narrowing->takes(code) ? (*narrowing)(code, narrowed)
                                                            : convert_code(*source.format, code, to, options, others);
    store_entry(out, row * source.cols + col, static_cast<To>(result));
  }
  return others += narrowed;
}

MatrixView as_codes(const MatrixView& source, const Format& format) {
  if (source.format->storage_bytes() != format.storage_bytes()) {
    throw Error(fmt::format("its {}-bit raw codes cannot be {}, whose codes go in uint{}; give values as floats",
                            8 * source.format->storage_bytes(), format.name, code_format(format).width()));
  }
  if (format.width() < 8) {
    refuse_entries(
        source.as(kU8), [mask = format.code_mask()](Code code) { return code > mask; },
        fmt::format("a code of {} has {} bits; store one code per byte, not packed", format.name, format.width()));
  }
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
  if (format == kU2) {
    check_exact(source, format, "a position within a group of four is 0, 1, 2 or 3");
  } else if (format == kE8m0) {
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
  return fmt::format("{} value{} changed, {} saturated, {} became zero{}", losses.changed,
                     losses.changed == 1 ? "" : "s", losses.saturated, losses.zeroed,
                     losses.not_finite == 0 ? "" : fmt::format(", {} became infinite or NaN", losses.not_finite));
}

Converted convert(const MatrixView& source, const Format& format, const ConvertOptions& options) {
  Converted result{.matrix = Matrix(format, source.rows, source.cols)};
  std::byte* const out = result.matrix.bytes().data();
  const auto convert_one_row = with_storage_type(*source.format, [&]<class From>(From) {
    return with_storage_type(format, []<class To>(To) { return &convert_row<From, To>; });
  });
  for (Index row = 0; row < source.rows; ++row) {
    result.losses += convert_one_row(source, row, format, options.rounding, out);
  }
  if (!format.has_nan() && result.losses.saturated != 0) {
    refuse_entries(
        source, [&](Code code) { return !decode(*source.format, code).is_finite(); },
        fmt::format("{} has only finite values", format.name));
  }
  return result;
}

OperandMatrix to_operand(const MatrixView& source, const Format& format, bool untyped, int threads) {
  const Format& from = *source.format;
  const bool holds_codes = untyped || (from.is_integer() && !from.is_signed && !format.is_integer());
  if (holds_codes || from == format || (from == kF32 && format == kXf32)) return {.borrowed = as_codes(source, format)};

  check_values(source, format);
  Converted copy = convert(source, format == kXf32 ? kF32 : format, {.threads = threads});
  copy.matrix = Matrix(format, source.rows, source.cols, std::move(copy.matrix).release());
  return {.copy = std::move(copy)};
}

}  // namespace wavemma
