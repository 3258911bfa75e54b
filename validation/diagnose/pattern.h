// What can be said of wrong elements that no replay explains, from where they lie and what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/confirmation.h"

namespace wavemma::diagnosis {

/// A sentence each. `check` is that of the dataflow without mistakes, and found a wrong element.
[[nodiscard]] std::vector<std::string> describe_errors(const GemmTest& test, const Confirmation& check);

/// The one of them that says that only each workgroup's first wave is right, if that is so.
[[nodiscard]] std::optional<std::string> describe_waves(const GemmTest& test, const Confirmation& check);

}  // namespace wavemma::diagnosis
