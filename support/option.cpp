#include "wavemma/support/option.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kOpenMention = "‹";
constexpr std::string_view kCloseMention = "›";

/// An option that the fronts offer in different ways.
struct IrregularOption {
  std::string_view name;
  std::string_view flag;
  std::string_view keyword;
};

constexpr std::array<IrregularOption, 6> kIrregularOptions{{
    {.name = "target", .flag = "-t", .keyword = "target"},
    {.name = "instruction", .flag = "", .keyword = "instruction"},
    {.name = "instruction_argument", .flag = "INSTR", .keyword = "instruction="},
    {.name = "catalogue", .flag = "'wavemma list -t TARGET'", .keyword = "wavemma.instructions(target)"},
    {.name = "bound", .flag = "`compare --bound`", .keyword = "`assert_matches(..., bitwise=False)`"},
    {.name = "steps", .flag = "--steps", .keyword = "`text(steps=...)`"},
}};

std::string spelled_name(std::string_view name, OptionStyle style) {
  const bool as_flag = style == OptionStyle::kFlags;
  const auto* irregular = std::ranges::find(kIrregularOptions, name, &IrregularOption::name);
  if (irregular != kIrregularOptions.end()) return std::string(as_flag ? irregular->flag : irregular->keyword);
  return as_flag ? flag_of(name) : std::string(name);
}

/// The value as Python writes it; empty if there is none.
std::string literal_of(const OptionValue& value) {
  if (const auto* on = std::get_if<bool>(&value)) return *on ? "True" : "False";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return fmt::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::to_string(*real);
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
  return "";
}

std::string spelled_option(std::string_view name, std::string_view literal, OptionStyle style) {
  std::string spelled = spelled_name(name, style);
  if (literal.empty()) return spelled;
  if (style == OptionStyle::kKeywords) return fmt::format("{}={}", spelled, literal);
  if (literal == "True") return spelled;
  const bool has_idle_quotes =
      literal.starts_with('"') && literal.size() > 2 && literal.find_first_of(" []") == std::string_view::npos;
  if (has_idle_quotes) literal = literal.substr(1, literal.size() - 2);
  return spelled.empty() ? std::string(literal) : fmt::format("{} {}", spelled, literal);
}

}  // namespace

std::string mention(std::string_view name, const OptionValue& value) {
  const std::string literal = literal_of(value);
  return fmt::format("{}{}{}{}{}", kOpenMention, name, literal.empty() ? "" : "=", literal, kCloseMention);
}

std::string spell(std::string_view message, OptionStyle style) {
  std::string result;
  while (true) {
    const std::size_t open = message.find(kOpenMention);
    const std::size_t close = message.find(kCloseMention, open);
    if (close == std::string_view::npos) return result.append(message);
    const std::string_view inside = message.substr(0, close).substr(open + kOpenMention.size());
    const std::string_view name = inside.substr(0, inside.find('='));
    result.append(message.substr(0, open));
    result += spelled_option(name, inside.substr(std::min(name.size() + 1, inside.size())), style);
    message.remove_prefix(close + kCloseMention.size());
  }
}

Json spell_strings(Json json, OptionStyle style) {
  json.change_strings([&](std::string& text) { text = spell(text, style); });
  return json;
}

std::string spell(std::span<const Setting> options, OptionStyle style) {
  std::vector<std::string> each;
  for (const Setting& option : options) each.push_back(spelled_option(option.name, literal_of(option.value), style));
  return fmt::to_string(fmt::join(each, style == OptionStyle::kFlags ? " " : ", "));
}

OptionValue number_or_text(const std::string& text) {
  const std::optional<std::int64_t> number = parse_integer(text);
  return number ? OptionValue(*number) : text;
}

std::size_t find_choice(std::string_view option, std::string_view choices, std::string_view text) {
  const std::vector<std::string_view> names = split(choices, '|');
  const auto found = std::ranges::find(names, to_lower(text));
  if (found != names.end()) return found - names.begin();
  throw Error(fmt::format("{} takes {}, not '{}'", option, fmt::join(names, " or "), excerpt(text)));
}

std::string flag_of(std::string_view name) { return "--" + replace_all(name, "_", "-"); }

std::vector<std::string> command_words(std::span<const Setting> options) {
  std::vector<std::string> words;
  for (const auto& [name, value] : options) {
    if (std::string flag = spelled_name(name, OptionStyle::kFlags); !flag.empty()) words.push_back(std::move(flag));
    if (const auto* text = std::get_if<std::string>(&value)) {
      words.push_back(*text);
    } else if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value)) {
      words.push_back(literal_of(value));
    }
  }
  return words;
}

}  // namespace wavemma
