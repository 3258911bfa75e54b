// An output that no one hypothesis reproduces: its wrong regions, each diagnosed alone.
#pragma once

#include <string>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

struct PartsResult {
  /// Each says where it acts. Together they explain every wrong element, or there are none.
  std::vector<Cause> causes;
  std::vector<std::string> observations;
  bool found_any = false;  ///< Some of the elements have a cause.

  [[nodiscard]] bool is_exact() const { return !causes.empty() && causes.front().exact; }
};

/// `plain` is the check of the user's GEMM on all of D, or on its first rows and columns. It found a wrong element.
[[nodiscard]] PartsResult explain_parts(GemmTest& test, const Confirmation& plain);
/// The same, but it stops at the first finding.
[[nodiscard]] PartsResult explain_one_part(GemmTest& test, const Confirmation& plain);

}  // namespace wavemma::diagnosis
