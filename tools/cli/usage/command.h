// A command as plain data. Its help and its parser are both made from this.
#pragma once

#include <string_view>
#include <vector>

#include "tools/cli/usage/arguments.h"

namespace wavemma {

enum class Exit {
  kSuccess = 0,
  kDifference = 1,
  kBadInput = 2,
  kMissingPart = 3,
  kInterrupted = 130,
  kClosedPipe = 141,
};

/// What an option does with the file that it names. guard_files goes by it.
enum class FileUse {
  kNone,
  kRead,
  kReadTensor,  ///< The name may have a suffix, as in `a.bin:bf16:64x64`.
  kReadStored,  ///< That, or a folder that wavemma wrote: a golden set, or probes.
  kWrite,
  kWriteTensor,
};

struct Option {
  /// `--target`, or `INSTR` for a positional argument. Arguments are looked up by it.
  std::string_view name;
  std::string_view short_name;  ///< `-t`.
  /// What help calls the value. An option with neither this nor choices is a flag.
  std::string_view value;
  FileUse file = FileUse::kNone;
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

/// One list from several.
[[nodiscard]] std::vector<Option> join_options(std::initializer_list<std::vector<Option>> lists);

/// By its name or its short name, or else in another letter case, with `_` for `-`, or with one dash for two. Null if
/// there is none.
[[nodiscard]] const Option* option_named(const Command& command, std::string_view word);

/// Throws Error with the cause, and where to find the command's help.
[[noreturn]] void refuse_usage(const Command& command, std::string_view cause);

/// Throws Error if one of these was given: "NAME cannot be used with `context`".
void refuse_options(const Arguments& arguments, const std::vector<Option>& options, std::string_view context);

[[nodiscard]] bool has_any(const Arguments& arguments, const std::vector<Option>& options);

}  // namespace wavemma
