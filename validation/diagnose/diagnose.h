// Why a kernel's output differs from the model's. See docs/diagnose.md.
//
// Candidate mistakes are replayed on a sample of D, and one is reported only if it then accounts for every element.
// diagnose.cpp has a map of the source.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/operands/requested.h"
#include "wavemma/support/json.h"
#include "wavemma/support/option.h"
#include "wavemma/validation/compare/open_choices.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

struct Cause {
  std::string name;  ///< The kind of mistake, such as `transposed-tile`.
  std::string explanation;
  std::string fix;
  /// Replaying its group gives the output's very bits. Otherwise it gives every element to within rounding.
  bool exact = false;
  /// Causes with one number act together. Another number is another hypothesis, which these inputs cannot tell apart.
  int group = 0;
};

/// From the best to the worst.
enum class DiagnosisVerdict {
  kMatch,        ///< The bits are the model's.
  kRight,        ///< The output is A x B + C, but was summed in another way.
  kCannotTell,   ///< Rounding could explain it, but so could products that were lost.
  kMistake,      ///< A mistake reproduces it.
  kUnexplained,  ///< It is wrong, and nothing that was tried reproduces it.
};

/// `match`, `right`, `cannot-tell`, `mistake` or `unexplained`.
[[nodiscard]] std::string_view name_of(DiagnosisVerdict verdict);

/// Takes an option that has its default value for unnamed.
[[nodiscard]] OpenChoices unnamed_in(const GemmOptions& options);

/// What a test asks of an output.
enum class Demand {
  kBits,  ///< Every bit, for some legal choice of what is unnamed.
  kWithinRounding,
};

struct Diagnosis {
  DiagnosisVerdict verdict = DiagnosisVerdict::kMatch;
  std::vector<Cause> causes;  ///< The best first.
  /// If `gemm` can give the output's very bits: its options for that. They replace those of the schedule
  /// and the epilogue, and any other that they name.
  std::vector<Setting> gemm_options;
  /// What was seen, a sentence each. For an unexplained output, the pattern of its errors.
  std::vector<std::string> observations;
  std::optional<Index> batch;  ///< The one that this is about, if there are several.
  Evidence evidence;
  bool has_bits_as_named = false;  ///< Some legal choice of what is unnamed gives every bit.

  [[nodiscard]] bool matches() const { return verdict == DiagnosisVerdict::kMatch; }
  [[nodiscard]] bool meets(Demand demand) const {
    return demand == Demand::kBits ? has_bits_as_named : verdict <= DiagnosisVerdict::kRight;
  }
};

/// The kernel's target has no instruction for the operands' types, so the problem has another.
struct Widening {
  const Target* target = nullptr;
  std::string remark;
};

struct DiagnoseOptions {
  /// A and B as the user had them, if they were rounded to become the problem's inputs. Other roundings are then tried.
  Tensor unrounded_a;
  Tensor unrounded_b;
  std::optional<OpenChoices> open;  ///< By default those of unnamed_in.
  /// An output that meets this needs no causes, which saves the search for them. Its observations are warnings.
  std::optional<Demand> demand;
  /// The operands and the output in the user's own memory, whose strides a kernel may miss. Only for tensors.
  OperandTensors arrays;
  std::optional<Widening> widening;
};

/// If the request names no instruction, and its target has none for these types, names what a kernel would use instead:
/// one for 16-bit floats, or else a chain of fused multiply-adds.
[[nodiscard]] std::optional<Widening> widen_if_needed(GemmRequest& request, const GivenOperands& operands);

/// `got` is all of D, in any format. Unless the epilogue names one, a narrower floating-point format is taken for the
/// kernel's choice, and D is rounded to it. The problem's `progress` is called throughout, and may cancel. Throws Error
/// for a problem that gemm refuses or that selects part of D, and for another shape.
[[nodiscard]] Diagnosis diagnose(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options = {});
[[nodiscard]] Diagnosis diagnose(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                                 const GemmOptions& options = {}, const DiagnoseOptions& how = {});

/// For an output within the tolerance, of which `differing` elements are not the model's: the name of a common mistake
/// that gives every bit of a batch. Empty if there is none. Throws as diagnose does.
[[nodiscard]] std::string exact_mistake_in(const GemmProblem& problem, const Tensor& got, Index differing);

/// Whether, in each batch, some legal value of the open choices gives every bit. Atomics that are named may come in
/// another order for each element. Throws as diagnose does.
[[nodiscard]] bool has_legal_bits(const GemmProblem& problem, const Tensor& got, const OpenChoices& open);

/// A few lines for a person, wrapped to 100 columns.
[[nodiscard]] std::string to_string(const Diagnosis& diagnosis, OptionStyle style = OptionStyle::kFlags);
[[nodiscard]] Json diagnosis_json(const Diagnosis& diagnosis);

}  // namespace wavemma
