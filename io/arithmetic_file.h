// Arithmetic models as JSON files. See docs/fit.md.
#pragma once

#include <string>
#include <string_view>

#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/support/json.h"

namespace wavemma {

inline constexpr int kArithmeticFileVersion = 1;

/// What `--arithmetic` takes: the name of a built-in model, or else the path of a model file. Throws Error.
[[nodiscard]] Arithmetic load_arithmetic(std::string_view name_or_path);

/// Throws Error, naming the key, for anything unknown or out of range. A fitted model whose numbers were changed
/// afterwards loses its evidence.
[[nodiscard]] Arithmetic parse_arithmetic(std::string_view text);

/// What parse_arithmetic reads.
[[nodiscard]] Json arithmetic_json(const Arithmetic& model);
/// The same, indented for a file.
[[nodiscard]] std::string arithmetic_text(const Arithmetic& model);

/// A parameter's value as a model file has it.
[[nodiscard]] Json parameter_json(const ModelParameter& parameter, int value);

/// Whether one of arithmetic_models() has this name, in any letter case.
[[nodiscard]] bool is_built_in(std::string_view model_name);

}  // namespace wavemma
