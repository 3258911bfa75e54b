// A layout's formulas in the calculator's words.
#pragma once

#include <string>
#include <vector>

#include "wavemma/isa/operation.h"

namespace wavemma::calculator {

/// For each matrix, lines such as `A[i][k] GPR: 0` and `A[i][k] Lane: i + 16 * k`.
[[nodiscard]] std::vector<std::string> position_lines(const Operation& operation);

/// For each matrix, lines such as `A i: lane % 16`, in terms of `lane`, `GPR_num` and `GPR_bits`.
[[nodiscard]] std::vector<std::string> element_lines(const Operation& operation);

}  // namespace wavemma::calculator
