// A command as plain data. Its help and its parser are both made from this.
#pragma once

#include <string_view>
#include <vector>

#include "tools/cli/arguments.h"

namespace wavemma {

enum class Exit {
  kSuccess = 0,
  kDifference = 1,
  kBadInput = 2,
  kMissingPart = 3,
  kInterrupted = 130,
  kClosedPipe = 141,
};

struct Option {
  /// `--target`, or `INSTR` for a positional argument. Arguments are looked up by it.
  std::string_view name;
  std::string_view short_name;  ///< `-t`.
  /// What help calls the value. An option with neither this nor choices is a flag.
  std::string_view value;
  /// The legal values, in lower case; the user may write any case. Absent, the option has none of them.
  std::vector<std::string_view> choices;
  std::string_view help;
  bool required = false;
  bool repeats = false;
  /// Starts a new section of the help.
  std::string_view heading;

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
  [[nodiscard]] bool is_flag() const { return !is_positional() && value.empty() && choices.empty(); }
};

struct Example {
  std::string_view what;
  std::string_view arguments;  ///< What follows `wavemma`.
};

struct Command {
  std::string_view name;
  std::string_view summary;      ///< One line, for the list of commands.
  std::string_view description;  ///< More, for the command's own help. Lines are wrapped.
  std::vector<Option> options;
  std::vector<Example> examples;
  /// Throws Error for bad input.
  Exit (*run)(const Arguments&) = nullptr;
  /// Null for parse_arguments.
  std::optional<Arguments> (*parse)(const Command&, std::span<const std::string>) = nullptr;
};

}  // namespace wavemma
