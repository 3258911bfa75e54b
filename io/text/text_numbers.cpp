// Cells to numbers. One notation holds for the whole text: values, or hex codes.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include "wavemma/io/text/text_cells.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/text.h"

namespace wavemma::text_cells {
namespace {

std::string_view without_sign(std::string_view word) {
  return word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
}

std::string_view without_hex_prefix(std::string_view word) { return word.substr(has_hex_prefix(word) ? 2 : 0); }

bool is_prefixed_code(std::string_view word) { return has_hex_prefix(word) && is_hex_digits(word.substr(2)); }

/// A decimal or a hex float. Nothing for other text, and for a value beyond the range of f64.
std::optional<double> parse_value(std::string_view word) {
  const std::string_view magnitude = without_sign(word);
  const std::string_view digits = without_hex_prefix(magnitude);
  const bool hex = has_hex_prefix(magnitude);
  if (digits.starts_with('-') || (hex && digits.find_first_of(".pP") == std::string_view::npos)) return std::nullopt;
  double value = 0;
  const auto notation = hex ? std::chars_format::hex : std::chars_format::general;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, notation);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return word.starts_with('-') ? -value : value;
}

double parse_rounding(const std::string& word, int direction) {
  static const auto c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const int previous = std::fegetround();
  std::fesetround(direction);
  const double value = strtod_l(word.c_str(), nullptr, c_locale);
  std::fesetround(previous);
  return value;
}

/// 1.00048828125000000001 is nearest to an f64 that lies midway between two f16 values, and would then round down.
/// Such an f64 is moved one step towards the text, so that narrowing it rounds as the text does.
double avoid_double_rounding(std::string_view word, double value, const Format& narrow) {
  constexpr Code kBelowEveryMidpoint = (Code{1} << 20) - 1;
  const auto bits = std::bit_cast<Code>(value);
  if (narrow == kF64 || !std::isnormal(value) || (bits & kBelowEveryMidpoint) != 0) return value;
  if (encode(narrow, decode(kF64, bits - 1)) == encode(narrow, decode(kF64, bits + 1))) return value;
  const double below = parse_rounding(std::string(word), FE_DOWNWARD);
  return below < value ? below : parse_rounding(std::string(word), FE_UPWARD);
}

/// Whether the mark might group thousands, as in 1,234.
bool may_group_thousands(std::string_view word, char mark) {
  word = without_sign(word);
  const std::size_t at = word.find(mark);
  return at >= 1 && at <= 3 && word.size() == at + 4 && word[0] != '0' &&
         std::ranges::count_if(word, is_digit) + 1 == std::ssize(word);
}

/// Whether the decimal mark is a comma. Throws if it cannot be told from a thousands separator.
bool uses_decimal_commas(const Source& source, const Cells& cells) {
  const auto find_mark = [&](char mark, bool unmistakable) {
    return std::ranges::find_if(cells.values, [&](std::string_view cell) {
      return cell.find(mark) != std::string_view::npos && !(unmistakable && may_group_thousands(cell, mark));
    });
  };
  const auto none = cells.values.end();
  const auto comma = find_mark(',', false);
  // Points group thousands only in spreadsheets' files. With tabs, it takes bare integers beside them to raise the
  // doubt.
  const bool points_may_group =
      cells.separator == ';' || (cells.separator == '\t' && std::ranges::any_of(cells.values, is_whole_number));
  if (comma == none && !points_may_group) return false;
  if (comma != none && !has_decimal_comma(*comma)) reject_cell(source, *comma);
  const auto point = find_mark('.', false);
  if (comma != none && point != none) {
    source.fail(*comma,
                fmt::format("'{}' has a comma but '{}' a point; use one decimal mark and no thousands separators",
                            excerpt(*comma), excerpt(*point)));
  }
  const auto marked = comma != none ? comma : point;
  if (marked != none && find_mark(comma != none ? ',' : '.', true) == none) {
    source.fail(*marked,
                fmt::format("'{0}' may have a decimal mark or a thousands separator; write {0}0 for the first, "
                            "or remove the separators",
                            *marked));
  }
  return comma != none;
}

/// Nothing unless the word is digits with an optional sign, and they fit 64 bits.
std::optional<Number> exact_integer(std::string_view word) {
  const std::string_view digits = without_sign(word);
  Number number{.negative = word.starts_with('-')};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number.significand);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

Code code_in_dtype(const Source& source, std::string_view cell, double value, const Format& dtype) {
  if (!std::isnan(value) || dtype.has_nan()) {
    // `value` has only 53 of a long integer's bits.
    const std::optional<Number> integer = dtype.is_integer() ? exact_integer(cell) : std::nullopt;
    const Encoded encoded = encode_checked(dtype, integer.value_or(decode(kF64, std::bit_cast<Code>(value))));
    if (!encoded.overflowed && !(dtype.is_integer() && encoded.inexact)) return encoded.code;
  }
  source.fail(cell, fmt::format("'{}' is not a value of {}", excerpt(cell), dtype.name));
}

Tensor blank_tensor(const Format& format, const Cells& cells) {
  return {&format, cells.shape, Bytes(cells.values.size() * format.storage_bytes())};
}

Tensor read_values(const Source& source, const Cells& cells, const Format* expected) {
  const bool commas = uses_decimal_commas(source, cells);
  const Format* narrow = cells.dtype != nullptr ? cells.dtype : expected;
  Tensor tensor = blank_tensor(cells.dtype != nullptr ? *cells.dtype : kF64, cells);
  std::string with_point;
  for (Index i = 0; const std::string_view cell : cells.values) {
    if (commas) with_point = replace_all(cell, ",", ".");
    const std::string_view word = commas ? with_point : cell;
    std::optional<double> value = parse_value(word);
    if (!value) reject_cell(source, cell);
    if (narrow != nullptr) value = avoid_double_rounding(word, *value, *narrow);
    tensor.set(
        i++, cells.dtype != nullptr ? code_in_dtype(source, cell, *value, *cells.dtype) : std::bit_cast<Code>(*value));
  }
  return tensor;
}

/// The length of every code, if they all have the same and it is that of a storage type. Otherwise 0.
std::size_t common_code_length(const Cells& cells) {
  const std::size_t length = without_hex_prefix(cells.values[0]).size();
  const auto agrees = [&](std::string_view cell) {
    return without_hex_prefix(cell).size() == length && is_hex_digits(without_hex_prefix(cell));
  };
  return length >= 2 && length <= 16 && std::has_single_bit(length) && std::ranges::all_of(cells.values, agrees)
             ? length
             : 0;
}

/// Codes without 0x show by their equal length and their letters.
bool holds_codes(const Source& source, const Cells& cells) {
  if (std::ranges::any_of(cells.values, is_prefixed_code)) return true;
  const std::size_t length = common_code_length(cells);
  if (length == 0) return false;
  // Two digits, or letters in very few cells, may as well be a mistyped decimal.
  const Index lettered = std::ranges::count_if(cells.values, [](std::string_view cell) { return !parse_value(cell); });
  if (lettered > 0) return length > 2 && 8 * lettered >= std::ssize(cells.values);
  for (const std::string_view cell : cells.values) {
    if (cell.starts_with('0') || !std::ranges::all_of(cell, is_digit)) {
      source.fail(cell,
                  fmt::format("'{}' may be a decimal or a hex code; give one of the values a decimal point, or for "
                              "codes write 0x before each or :hex after the file name",
                              cell));
    }
  }
  return false;
}

const Format& narrowest_storage(const Cells& cells) {
  std::size_t digits = 0;
  for (const std::string_view cell : cells.values) digits = std::max(digits, without_hex_prefix(cell).size());
  return digits <= 2 ? kU8 : digits <= 4 ? kU16 : digits <= 8 ? kU32 : kU64;
}

Tensor read_codes(const Source& source, const Cells& cells, ReadOptions options) {
  const Format* wanted = cells.dtype != nullptr ? cells.dtype : options.expected;
  const Format& format = wanted != nullptr ? *wanted : narrowest_storage(cells);
  const auto prefixed = std::ranges::find_if(cells.values, is_prefixed_code);
  Tensor tensor = blank_tensor(cells.dtype != nullptr ? format : code_format(format), cells);
  tensor.untyped = cells.dtype == nullptr;
  for (Index i = 0; const std::string_view cell : cells.values) {
    // C's %#x prints zero without the prefix.
    const bool lacks_prefix = !options.hex && prefixed != cells.values.end() && !has_hex_prefix(cell) && cell != "0";
    if (lacks_prefix || !is_hex_digits(without_hex_prefix(cell))) {
      source.fail(cell,
                  fmt::format("'{}' is not a hex code like 0x3c00; codes and values cannot be mixed", excerpt(cell)));
    }
    const std::optional<Code> code = parse_hex(cell);
    if (!code || *code > format.code_mask()) {
      source.fail(cell,
                  fmt::format("'{}' is too wide for the {} bits of {}", excerpt(cell), format.width(), format.name));
    }
    tensor.set(i++, *code);
  }
  const std::size_t length = common_code_length(cells);
  if (!format.is_integer() && length != 0 && std::cmp_less(length, format.hex_digits())) {
    source.fail(cells.values[0],
                fmt::format("codes like '{}' have {} bits, but {} has {}; write all {} digits, or name their format "
                            "after the file's name",
                            cells.values[0], 4 * length, format.name, format.width(), format.hex_digits()));
  }
  return tensor;
}

}  // namespace

bool is_whole_number(std::string_view word) { return !has_hex_prefix(word) && parse_integer(word); }

bool is_hex_digits(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
  });
}

bool has_decimal_comma(std::string_view word) {
  return word.find(',') != std::string_view::npos && !word.ends_with(',') && parse_value(replace_all(word, ",", "."));
}

bool resembles_value(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"nan", "inf", "infinity", "na", "n/a", "<na>", "null", "none", "true", "false", "...", "-", "?"});
  word = word.substr(0, word.find_first_of(" \t;"));
  const std::string_view bare = word.substr(std::min(word.find_first_not_of("+-.,([{\"'"), word.size()));
  if (bare.starts_with('#') && bare.size() > 1) return true;
  if (!bare.empty() && is_digit(bare[0])) return true;
  const auto is_listed = [&](std::string_view text) { return std::ranges::count(kWords, to_lower(text)) > 0; };
  return is_listed(word) || is_listed(bare.substr(0, bare.find(','))) || parse_value(word);
}

void reject_cell(const Source& source, std::string_view cell) {
  if (cell.empty()) source.fail(cell, "a cell is empty; write nan for a value that is missing");
  if (cell == "..." || cell == "..") {
    source.fail(cell,
                "'...' stands for values that were not printed; save the array with numpy.save, or print it after "
                "set_printoptions(threshold=sys.maxsize)");
  }
  const std::string_view hint =
      is_hex_digits(cell) && cell.size() % 2 == 0 ? "for hex codes, write 0x before each or :hex after the file name"
      : resembles_value(cell) ? "write values like -1.5, 2e-3, 0x1.8p3, inf or nan, within the range of f64"
                              : "if the line is not data, start it with #";
  source.fail(cell, fmt::format("'{}' is not a number; {}", excerpt(cell), hint));
}

Tensor read_numbers(const Source& source, const Cells& cells, ReadOptions options) {
  return options.hex || holds_codes(source, cells) ? read_codes(source, cells, options)
                                                   : read_values(source, cells, options.expected);
}

}  // namespace wavemma::text_cells
