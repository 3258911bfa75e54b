// Why an output is infinite or NaN.
#pragma once

#include <vector>

#include "wavemma/validation/explain/explanation.h"

namespace wavemma {

/// What made the last step's result infinite or NaN, earliest first. Nothing if it is finite.
[[nodiscard]] std::vector<SpecialCause> find_special_causes(const ExplainedSteps& steps);

}  // namespace wavemma
