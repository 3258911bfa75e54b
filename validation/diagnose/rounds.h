// Searching the sample and confirming on the test's scope, in turn. Elements that refute an answer join the sample.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

struct Confirmed {
  std::optional<Hypothesis> hypothesis;  ///< The best. Nothing if none fits.
  std::vector<Hypothesis> others;        ///< Those that fit the sample.
};

/// `plain_check` is that of the user's GEMM. It is used if it is there, and left there if it is made.
[[nodiscard]] Confirmed search_and_confirm(GemmTest& test, std::optional<Confirmation>& plain_check,
                                           const std::function<bool()>& try_unlikely);

}  // namespace wavemma::diagnosis
