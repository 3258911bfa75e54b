// Why an output has the bits that it has. See docs/explain.md.
//
//     const Explanation explanation = explain_gemm(operation, {.a = a, .b = b}, {.row = 3, .col = 5});
//     std::cout << explanation_text(explanation);
//
// The scalar steps record what they do, so an explanation's D is always what compute_element, execute or gemm gives.
#pragma once

#include <optional>
#include <string>

#include "wavemma/io/case_file.h"
#include "wavemma/support/json.h"
#include "wavemma/validation/explain/explanation.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

// These throw Error where compute_element, execute and gemm do, and for an element that D does not have.

/// Lanes and registers are those of D[0][0].
[[nodiscard]] Explanation explain_element(const Datapath& datapath, const ElementOperands& operands);
[[nodiscard]] Explanation explain_wave(const Datapath& datapath, const WaveOperands& operands, Element element);
[[nodiscard]] Explanation explain_gemm(const Datapath& datapath, const GemmOperands& operands, Cell cell,
                                       const GemmOptions& options = {});
[[nodiscard]] Explanation explain_place(const GemmProblem& problem, const Place& place);
/// Without an element, the first that differs from the case's `d`; if none does, D[0][0]. With a model, that takes the
/// place of the instruction's own.
[[nodiscard]] Explanation explain_case(const Case& given, std::optional<Element> element = {},
                                       const Arithmetic* model = nullptr);

/// The target's instruction that is most like this one: the same types first, then the nearest shape. Throws Error if
/// it has none for these types.
[[nodiscard]] Operation counterpart_of(const Operation& operation, const Target& target, std::optional<int> wave = {});

/// The same output from the values that `first` read, as a GEMM with another datapath or other options. Values are
/// rounded to its formats, with a note if that changes any. Throws Error if it cannot take these scales or indices.
[[nodiscard]] Explanation explain_again(const Explanation& first, const Datapath& datapath, const GemmOptions& options);

[[nodiscard]] SideBySide side_by_side(Explanation first, Explanation second);

struct ExplainView {
  /// The steps to show in full: `all`, `none`, or numbers and ranges such as `0-3,17`. `list` is like `none`, but text
  /// gets a line for every step. Empty is `all` in JSON; text then shows all of a few, or the most telling of many.
  std::string steps;
  bool colour = false;  ///< For a terminal.
};

// These throw Error for steps that there are not. Text fits 100 columns.

[[nodiscard]] std::string explanation_text(const Explanation& explanation, const ExplainView& view = {});
[[nodiscard]] std::string explanation_text(const SideBySide& both, const ExplainView& view = {});
[[nodiscard]] Json explanation_json(const Explanation& explanation, const ExplainView& view = {});
[[nodiscard]] Json explanation_json(const SideBySide& both, const ExplainView& view = {});

}  // namespace wavemma
