// How the library refers to an option, without knowing which front the user typed it into.
//
//     throw Error(fmt::format("beta needs {}", mention("c_entry", "after")));
//
// A mention is the option between angle quotes, so it travels in any string and reads well as it is. A front passes
// each message through `spell` before it shows it:
//
//     C++              beta needs ‹c_entry="after"›
//     command line     beta needs --c-entry after
//     Python           beta needs c_entry="after"
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "wavemma/support/json.h"

namespace wavemma {

/// Nothing if only the option's name is meant, and `true` for a switch that is on.
using OptionValue = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// An option with its value.
struct Setting {
  /// As a Python keyword. option.cpp lists the few that the fronts spell in other ways.
  std::string name;
  OptionValue value;

  bool operator==(const Setting&) const = default;
};

enum class OptionStyle {
  kFlags,     ///< `--c-entry after`.
  kKeywords,  ///< `c_entry="after"`.
};

/// The option, for use in a message.
[[nodiscard]] std::string mention(std::string_view name, const OptionValue& value = {});

/// The message with its mentions in that style.
[[nodiscard]] std::string spell(std::string_view message, OptionStyle style);

/// The same for every string in the JSON.
[[nodiscard]] Json spell_strings(Json json, OptionStyle style);

/// Options as they would be typed: `--split-k 2 --unfused`, or `split_k=2, unfused=True`.
[[nodiscard]] std::string spell(std::span<const Setting> options, OptionStyle style);

/// An integer if the text is one, for options such as `k_order` that take either.
[[nodiscard]] OptionValue number_or_text(const std::string& text);

/// The position of `text` among choices such as `first|after`. Throws Error, which names `option`, if it is none.
[[nodiscard]] std::size_t find_choice(std::string_view option, std::string_view choices, std::string_view text);

/// `--c-entry` for `c_entry`.
[[nodiscard]] std::string flag_of(std::string_view name);

/// The words of a command line that gives these options, without shell quoting.
[[nodiscard]] std::vector<std::string> command_words(std::span<const Setting> options);

}  // namespace wavemma
