// C's integer expressions, read and evaluated.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "wavemma/layouts/forms/tokens.h"

namespace wavemma::layout_forms {

using Inputs = std::map<std::string, int, std::less<>>;

struct Expression {
  /// Throws Error for a division by zero, a bad shift, or a result beyond an int.
  std::shared_ptr<const std::function<std::int64_t(const Inputs&)>> function;
  std::set<std::string> inputs;  ///< The names that it needs.
  int operations = 1;

  [[nodiscard]] int operator()(const Inputs& values) const { return static_cast<int>((*function)(values)); }
};

using Definitions = std::map<std::string, Expression, std::less<>>;

/// Reads as much as is one expression, and moves `at` past it. A name without a definition is an input. Casts and
/// `floor(...)` change nothing, and Python's `//` divides.
[[nodiscard]] Expression read_expression(const Tokens& tokens, int& at, const Definitions& definitions);

}  // namespace wavemma::layout_forms
