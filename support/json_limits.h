// What JSON from a file must keep to, before any memory is spent on its values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wavemma {

struct JsonLimits {
  int nesting = 32;         ///< Within the outermost value.
  std::size_t keys = 1000;  ///< Of one object. An object that keeps its order is searched linearly.
};

struct JsonFault {
  std::string cause;
  /// Of a syntax error: the offset at which it showed, which is the text's size if that ends too early.
  std::optional<std::size_t> offset;
};

/// The first syntax error, repeated key or exceeded limit. Text without one can be parsed safely.
[[nodiscard]] std::optional<JsonFault> find_json_fault(std::string_view text, bool allow_comments = false,
                                                       JsonLimits limits = {});

/// Throws that fault as an Error, with its line and column.
void check_json(std::string_view text, bool allow_comments = false);

}  // namespace wavemma
