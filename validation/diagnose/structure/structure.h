// Errors that a few numbers describe: a term or a factor for each line, a zero point, a part of K, a low rank.
//
// Those numbers are fitted, not replayed. A fit counts if it leaves only rounding, in every element.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/gemm_test.h"

namespace wavemma::diagnosis {

struct Structure {
  std::optional<PossibleCause> cause;
  std::vector<std::string> remarks;  ///< What fits, but could have many causes.
};

/// `right` is the model's D, or as many of its first rows and columns as hold the block.
[[nodiscard]] Structure find_structure(const GemmTest& test, const Matrix& right, const Grid& block);

/// Whether the block is far from any product of A with something, and of something with B. Only a block that has more
/// rows than K shows the first, and one with more columns the second; one of them must be shown.
[[nodiscard]] bool is_no_product(const GemmTest& test, const Matrix& right, const Grid& block);

}  // namespace wavemma::diagnosis
