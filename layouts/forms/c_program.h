// Straight-line C, as the list of what it assigns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/instruction.h"
#include "wavemma/layouts/forms/c_expression.h"

namespace wavemma::layout_forms {

/// What a function that assigns its results returns, or what follows `only if`.
inline constexpr std::string_view kCondition = "return";

struct Assignment {
  std::string name;                ///< In lower case, without the operand.
  std::optional<Operand> operand;  ///< That the variable's or the function's name mentions.
  Expression expression;           ///< With earlier assignments put in.
  int scope = 0;                   ///< Those of one scope belong together.
  int token = 0;
};

/// Takes assignments, functions and `#define`s. A function or a macro for whose name `is_result` holds, as for `a_row`,
/// counts as an assignment to that name. A new scope starts with any other function, and where a result's name is
/// assigned that is already in use. Throws Error for any other statement.
[[nodiscard]] std::vector<Assignment> read_assignments(const Tokens& tokens, bool (*is_result)(std::string_view));

/// The name as Assignment has it. `M`, `N` and `K` are sizes, and stay as they are.
[[nodiscard]] std::string plain_name(std::string_view name);

}  // namespace wavemma::layout_forms
