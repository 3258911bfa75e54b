// From the text of an option's value to its type. CLI11's own conversions would read 010 as 8, and 1e-400 as 0.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

/// One value on the command line.
struct Argument {
  std::string_view option;   ///< `--view`.
  std::string_view choices;  ///< `matrix|lanes|registers`, if the option has any.
  std::string text;

  /// Throws Error: "OPTION takes `expected`, not 'TEXT'".
  [[noreturn]] void refuse(std::string_view expected) const;
};

struct IntegerIn {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;

  std::int64_t operator()(const Argument& argument) const;
};

[[nodiscard]] double finite_number(const Argument& argument);

/// `2x3` or `2,3`. Empty unless each is a whole number of at least 1.
[[nodiscard]] std::vector<std::int64_t> sizes_in(const Argument& argument);

/// `-.5`, `-inf` and `-nan 1; 2 3` are values, though there is an option --nan.
[[nodiscard]] bool starts_with_number(const std::string& word);

[[nodiscard]] bool is_target_name(std::string_view word);

}  // namespace wavemma
