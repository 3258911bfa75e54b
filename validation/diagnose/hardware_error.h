// A kernel can have the hardware's very bits, and still be far from A x B + C.
#pragma once

#include <optional>
#include <string>

#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

/// If the summation's result is far from the true product on the sample, a sentence that says how far and why.
[[nodiscard]] std::optional<std::string> describe_hardware_error(const GemmTest& test, const Summation& summation);

/// A sentence that compares the output's error with that of the user's summation.
[[nodiscard]] std::string describe_precision(const GemmTest& test);

}  // namespace wavemma::diagnosis
