// Judging a kernel's result, for `compare` and `gemm --got`: the options, reading it, and the verdict.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/input/options.h"
#include "wavemma/validation/compare/gemm_check.h"

namespace wavemma {

struct JudgementArgs {
  bool bound = false;
  std::optional<NanMatch> nans;
  std::optional<std::pair<Index, Index>> tile;
  std::optional<int> worst;
};

/// `--bound`, `--nan`, `--tile` and `--worst`, in a section of the help.
Options add_judgement(CommandLine& line, JudgementArgs& args);

/// `defaults`, changed by those options.
[[nodiscard]] CompareOptions compare_options(const JudgementArgs& args, CompareOptions defaults);

/// A result as its file holds it. `format`, which may be null, is the one that it will be compared in.
[[nodiscard]] Tensor read_result(const std::string& spec, const Format* format);

/// The library's result_in, with its notes on standard error. Throws Error rather than saturate a value, or round one
/// to an integer.
[[nodiscard]] Tensor result_in(const Format& format, Tensor result, const std::string& spec);

struct KernelOutput {
  Tensor codes;                    ///< In D's format.
  std::optional<Tensor> narrower;  ///< As it was read, if that was in a narrower floating-point type.

  /// What `--bound` judges, since the type gives the precision.
  [[nodiscard]] const Tensor& typed() const { return narrower ? *narrower : codes; }
};

/// result_in for a kernel's output.
[[nodiscard]] KernelOutput output_in(const Format& format, Tensor as_read, const std::string& spec);

/// `--got` in the problem's output format, if it was given. Throws Error unless it is all of D or the computed part.
[[nodiscard]] std::optional<KernelOutput> read_got(const std::optional<std::string>& spec, const GemmProblem& problem);

struct Judgement {
  Comparison comparison;
  std::optional<BoundCheck> bound;  ///< If present, it decides.
  bool batched = false;

  /// That of bad input if the bound cannot tell.
  [[nodiscard]] Exit status() const;
};

}  // namespace wavemma
