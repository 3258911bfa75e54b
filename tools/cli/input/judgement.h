// Judging a kernel's result, for `compare` and `gemm --got`: the options, reading it, and the verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/validation/gemm_check.h"

namespace wavemma {

/// `--bound`, `--nan`, `--tile` and `--worst`.
[[nodiscard]] std::vector<Option> judgement_options();

/// `defaults`, changed by those options.
[[nodiscard]] CompareOptions compare_options_from(const Arguments& arguments, CompareOptions defaults);

/// A result as its file holds it. `format`, which may be null, is the one that it will be compared in.
[[nodiscard]] Tensor read_result(const std::string& spec, const Format* format);

/// The library's result_in, with its notes on standard error.
[[nodiscard]] Tensor result_in(const Format& format, Tensor result, const std::string& spec);

/// `--got` in the problem's output format, if it was given. Throws Error unless it is all of D or the computed part.
[[nodiscard]] std::optional<Tensor> got_from(const Arguments& arguments, const GemmProblem& problem);

struct Judgement {
  Comparison comparison;
  std::optional<BoundCheck> bound;  ///< If present, it decides.
  bool batched = false;

  /// Throws Error if there are differences, and the bound could judge no element.
  [[nodiscard]] Exit status() const;
};

}  // namespace wavemma
