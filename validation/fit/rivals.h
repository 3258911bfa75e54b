// What the captures leave open: which other models fit too, and which cases would tell them apart.
#pragma once

#include <span>

#include "wavemma/validation/fit/fit.h"
#include "wavemma/validation/fit/sample.h"

namespace wavemma {

/// Fills in the kind's `ranges` and `deciding_cases`. All the models fit, and the first is the chosen one.
void describe_rivals(std::span<const Arithmetic> models, const Captures& captures, KindFit& kind);

}  // namespace wavemma
