// Why a kernel's output differs from the model's. See docs/diagnose.md.
//
// Candidate mistakes are replayed on a sample of D, and one is reported only if it then accounts for every element.
// diagnose.cpp has a map of the source.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/json.h"
#include "wavemma/validation/gemm_problem.h"

namespace wavemma {

struct Cause {
  std::string name;  ///< The kind of mistake, such as `transposed-tile`.
  std::string explanation;
  std::string fix;
  /// Replaying its group gives the output's very bits. Otherwise it gives every element to within rounding.
  bool exact = false;
  /// Causes with one number act together. Another number is another account, which these inputs cannot tell apart.
  int group = 0;
};

enum class DiagnosisVerdict {
  kMatch,        ///< The bits are the model's.
  kRight,        ///< The output is A x B + C, but was summed or rounded in another way.
  kMistake,      ///< A mistake reproduces it.
  kUnexplained,  ///< It is wrong, and nothing that was tried reproduces it.
};

/// `match`, `right`, `mistake` or `unexplained`.
[[nodiscard]] std::string_view name_of(DiagnosisVerdict verdict);

struct Diagnosis {
  DiagnosisVerdict verdict = DiagnosisVerdict::kMatch;
  std::vector<Cause> causes;  ///< The best first.
  /// If `gemm` can give the output's very bits: its options for that, word by word. They replace those of the schedule
  /// and the epilogue, and any other that they name.
  std::vector<std::string> gemm_options;
  /// What was seen, a sentence each. For an unexplained output, the pattern of its errors.
  std::vector<std::string> observations;
  std::optional<Index> batch;  ///< The one that this is about, if there are several.
  Evidence evidence;

  [[nodiscard]] bool matches() const { return verdict == DiagnosisVerdict::kMatch; }
};

struct DiagnoseOptions {
  /// A and B as the user had them, if they were rounded to become the problem's inputs. Other roundings are then tried.
  Tensor unrounded_a;
  Tensor unrounded_b;
};

/// `got` is all of D, in any format. The problem's `progress` is called throughout, and may cancel. Throws Error for a
/// problem that gemm refuses or that selects part of D, and for another shape.
[[nodiscard]] Diagnosis diagnose(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options = {});
[[nodiscard]] Diagnosis diagnose(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                                 const GemmOptions& options = {});

/// A few lines for a person, wrapped to 100 columns.
[[nodiscard]] std::string to_string(const Diagnosis& diagnosis);
[[nodiscard]] Json diagnosis_json(const Diagnosis& diagnosis);

}  // namespace wavemma
