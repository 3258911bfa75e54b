#include "wavemma/isa/modifiers.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

enum class Syntax { kNumber, kBitList, kFlag };

struct Field {
  std::string_view name;
  Syntax syntax = Syntax::kNumber;
  int largest = 1;
  std::span<const std::string_view> value_names;
};

constexpr std::array<std::string_view, 5> kFormatNames{"MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6",
                                                       "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"};
constexpr std::array<std::string_view, 2> kScaleLaneNames{"MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"};
constexpr std::array<std::string_view, 3> kScaleFormatNames{"MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3",
                                                            "MATRIX_SCALE_FMT_E4M3"};

/// In the order of the enumeration.
constexpr std::array<Field, kModifierCount> kFields{{
    {.name = "op_sel", .syntax = Syntax::kBitList},
    {.name = "op_sel_hi", .syntax = Syntax::kBitList},
    {.name = "cbsz", .largest = 7},
    {.name = "abid", .largest = 15},
    {.name = "blgp", .largest = 7},
    {.name = "neg", .syntax = Syntax::kBitList},
    {.name = "matrix_a_fmt", .largest = 4, .value_names = kFormatNames},
    {.name = "matrix_b_fmt", .largest = 4, .value_names = kFormatNames},
    {.name = "matrix_a_scale", .value_names = kScaleLaneNames},
    {.name = "matrix_b_scale", .value_names = kScaleLaneNames},
    {.name = "matrix_a_scale_fmt", .largest = 2, .value_names = kScaleFormatNames},
    {.name = "matrix_b_scale_fmt", .largest = 2, .value_names = kScaleFormatNames},
    {.name = "index_key", .largest = 3},
    {.name = "matrix_a_reuse", .syntax = Syntax::kFlag},
    {.name = "matrix_b_reuse", .syntax = Syntax::kFlag},
    {.name = "neg_lo", .syntax = Syntax::kBitList},
    {.name = "neg_hi", .syntax = Syntax::kBitList},
    {.name = "clamp", .syntax = Syntax::kFlag},
}};

const Field& field_of(Modifier modifier) { return kFields[static_cast<std::size_t>(modifier)]; }

/// One `name` or `name:value` each. White space beside a colon or within brackets does not separate.
std::vector<std::string> split_settings(std::string_view text) {
  std::string joined;
  bool in_brackets = false;
  for (const char c : text) {
    in_brackets = c == '[' || (in_brackets && c != ']');
    const bool space = trim(std::string_view(&c, 1)).empty();
    if (c == ':' || c == '=') {
      joined.erase(joined.find_last_not_of(' ') + 1);
      joined += ':';
    } else if (!space) {
      joined += c == ',' && !in_brackets ? ' ' : c;
    } else if (!in_brackets && !joined.ends_with(':')) {
      joined += ' ';
    }
  }
  const std::vector<std::string_view> words = split_words(joined);
  return {words.begin(), words.end()};
}

Modifier find_modifier(std::string_view name) {
  std::vector<std::string> names;
  for (int i = 0; i < kModifierCount; ++i) {
    if (kFields[i].name == to_lower(name)) return static_cast<Modifier>(i);
    names.emplace_back(kFields[i].name);
  }
  throw Error(
      fmt::format("unknown modifier '{}'; the nearest are {}", name, fmt::join(nearest_names(name, names), ", ")));
}

std::optional<int> parse_bit_list(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  const std::vector<std::string_view> bits = split(text.substr(1, text.size() - 2), ',');
  if (bits.size() > 3) return std::nullopt;
  int value = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] != "0" && bits[i] != "1") return std::nullopt;
    if (bits[i] == "1") value |= 1 << i;
  }
  return value;
}

int parse_value(const Field& field, std::string_view setting) {
  const std::size_t colon = setting.find(':');
  if (field.syntax == Syntax::kFlag) {
    if (colon == std::string_view::npos) return 1;
    throw Error(fmt::format("bad modifier '{}': {} takes no value", setting, field.name));
  }
  const std::string_view text = colon == std::string_view::npos ? "" : setting.substr(colon + 1);
  if (field.syntax == Syntax::kBitList) {
    if (const auto bits = parse_bit_list(text)) return *bits;
    throw Error(
        fmt::format("bad modifier '{0}': {1} takes a bit each for A, B and C, as in {1}:[1,0,0]", setting, field.name));
  }
  const auto named = std::ranges::find(field.value_names, to_upper(text));
  if (named != field.value_names.end()) return static_cast<int>(named - field.value_names.begin());
  const auto number = parse_integer(text);
  if (number && *number >= 0 && *number <= field.largest) return static_cast<int>(*number);
  throw Error(fmt::format("bad modifier '{}': {} takes 0 to {}{}{}", setting, field.name, field.largest,
                          field.value_names.empty() ? "" : " or ", fmt::join(field.value_names, ", ")));
}

}  // namespace

std::string_view name_of(Modifier modifier) { return field_of(modifier).name; }

bool is_bit_list(Modifier modifier) { return field_of(modifier).syntax == Syntax::kBitList; }

std::string to_string(Modifier modifier, int value) {
  const Field& field = field_of(modifier);
  if (field.syntax == Syntax::kFlag) return std::string(field.name);
  if (field.syntax == Syntax::kBitList) {
    return fmt::format("{}:[{},{},{}]", field.name, value & 1, (value >> 1) & 1, (value >> 2) & 1);
  }
  const bool named = static_cast<std::size_t>(value) < field.value_names.size();
  return named ? fmt::format("{}:{}", field.name, field.value_names[value]) : fmt::format("{}:{}", field.name, value);
}

Modifiers parse_modifiers(std::string_view text) {
  Modifiers modifiers;
  for (const std::string& setting : split_settings(text)) {
    const Modifier modifier = find_modifier(split(setting, ':').front());
    if (modifiers.has(modifier)) throw Error(fmt::format("modifier {} is given twice", name_of(modifier)));
    modifiers.set(modifier, parse_value(field_of(modifier), setting));
  }
  return modifiers;
}

std::string to_string(const Modifiers& modifiers) {
  std::vector<std::string> settings;
  for (int i = 0; i < kModifierCount; ++i) {
    const auto modifier = static_cast<Modifier>(i);
    if (modifiers[modifier] != 0) settings.push_back(to_string(modifier, modifiers[modifier]));
  }
  return fmt::format("{}", fmt::join(settings, " "));
}

void set_mode_field(Mode& mode, std::string_view name, long long value) {
  const auto checked = [&](int largest) {
    if (value < 0 || value > largest)
      throw Error(fmt::format("MODE field {} takes 0 to {}, not {}", name, largest, value));
    return static_cast<int>(value);
  };
  if (name == "fp16_ovfl") {
    mode.fp16_ovfl = checked(1) == 1;
  } else if (name == "fp_round") {
    mode.fp_round = checked(15);
  } else if (name == "fp_denorm") {
    mode.fp_denorm = checked(15);
  } else {
    throw Error(fmt::format("unknown MODE field '{}'; the fields are fp16_ovfl, fp_round and fp_denorm", name));
  }
}

Mode parse_mode(std::string_view text) {
  Mode mode;
  for (const std::string& setting : split_settings(to_lower(text))) {
    const std::vector<std::string_view> parts = split(setting, ':');
    const auto value = setting == "fp16_ovfl" ? 1 : parse_integer(parts.back());
    if (!value || parts.size() > 2) {
      throw Error(fmt::format("bad MODE setting '{}'; write fp16_ovfl:1, fp_round:N or fp_denorm:N", setting));
    }
    set_mode_field(mode, parts.front(), *value);
  }
  return mode;
}

std::string to_string(const Mode& mode) {
  std::vector<std::string> settings;
  if (mode.fp16_ovfl) settings.emplace_back("fp16_ovfl:1");
  if (mode.fp_round != Mode{}.fp_round) settings.push_back(fmt::format("fp_round:{}", mode.fp_round));
  if (mode.fp_denorm != Mode{}.fp_denorm) settings.push_back(fmt::format("fp_denorm:{}", mode.fp_denorm));
  return fmt::format("{}", fmt::join(settings, " "));
}

}  // namespace wavemma
