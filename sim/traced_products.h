// The scalar definition, with a record of its steps. validation/explain/ makes that readable.
#pragma once

#include <vector>

#include "wavemma/sim/arithmetic/trace.h"
#include "wavemma/sim/datapath.h"

namespace wavemma {

/// The steps that accumulate_products takes. The last one's result is what it returns.
[[nodiscard]] std::vector<StepTrace> trace_products(const Datapath& datapath, const PairedCodes& codes, Code c);

}  // namespace wavemma
