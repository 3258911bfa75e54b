// The queries and the output forms of AMD's matrix instruction calculator. See docs/calculator.md.
#pragma once

#include <optional>
#include <string>

#include "wavemma/layouts/layout.h"
#include "wavemma/render/calculator/table.h"

namespace wavemma::calculator {

/// The modifiers as fields of the encoding. Zero is every field's default.
struct Fields {
  int cbsz = 0;
  int abid = 0;
  int blgp = 0;
  int opsel = 0;
  int neg = 0;
  int neg_hi = 0;
};

/// What a query is about.
struct Subject {
  Operand operand = Operand::kA;
  bool with_sum = false;  ///< For D: also the sum that makes the element.
};

/// The operation with these fields set. Throws Error for a value that the instruction cannot take, and for a field that
/// would not show in an answer about `subject` (if absent, in instruction_details).
[[nodiscard]] Operation with_fields(const Operation& operation, const Fields& fields, std::optional<Subject> subject);

/// An element of a sparse A or of its index has the expanded k. For scales, k counts blocks.
struct Coordinates {
  int i = 0;
  int j = 0;
  int k = 0;
  int block = 0;
};

// The answers, as whole lines. Each throws Error for a matrix, element, register or lane that the instruction lacks.

/// `-L`.
[[nodiscard]] std::string instruction_list(const Target& target);
/// The two lines that precede every other answer.
[[nodiscard]] std::string heading(const Instruction& instruction);
/// `-d`.
[[nodiscard]] std::string instruction_details(const Operation& operation);
/// `-g`.
[[nodiscard]] std::string element_positions(const Operation& operation, Subject subject, Coordinates at);
/// `-m`.
[[nodiscard]] std::string register_entries(const Operation& operation, Subject subject, int reg, int lane);
/// `-R`.
[[nodiscard]] std::string register_layout(const Operation& operation, Operand operand, TableOptions options = {});
/// `-M`.
[[nodiscard]] std::string matrix_layout(const Operation& operation, Operand operand, TableOptions options = {});

}  // namespace wavemma::calculator
