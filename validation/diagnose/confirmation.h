// Checking an account against every element of the output, with one GEMM.
#pragma once

#include <vector>

#include "wavemma/validation/diagnose/search.h"

namespace wavemma::diagnosis {

struct Confirmation {
  Matrix predicted;  ///< Kept if the story leaves D's elements in their places.
  Agreement bits;
  /// The elements that rounding cannot explain, row-major.
  std::vector<bool> wrong;
  Index wrong_count = 0;
  std::vector<Cell> wrong_examples;
};

/// If the account is exact so far, and stays so, nothing but its bits is looked at. Otherwise `thorough` says whether
/// to go on after the first wrong elements.
[[nodiscard]] Confirmation confirm(const Scene& scene, const Account& account, bool thorough = false);

}  // namespace wavemma::diagnosis
