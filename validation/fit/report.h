// What `fit` found, for people and for programs.
#pragma once

#include <string>

#include "wavemma/support/json.h"
#include "wavemma/validation/fit/fit.h"

namespace wavemma {

/// A paragraph for each kind, and a line that sums them up.
[[nodiscard]] std::string fit_text(const FitResult& result);

/// docs/fit.md lists the keys.
[[nodiscard]] Json fit_json(const FitResult& result);

/// The deciding cases of all kinds, as a case file.
[[nodiscard]] std::string deciding_cases_text(const FitResult& result);

}  // namespace wavemma
