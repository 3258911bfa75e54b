// A probe set's own code objects in `launch`'s engine, so that a GPU is never blamed for a fault of a probe.
#pragma once

#include <string>
#include <vector>

#include "wavemma/validation/device/probe_set.h"

namespace wavemma {

/// Runs each probe on survey_cases with this count against the instruction model, and each GEMM kernel against `gemm`.
/// Returns a line for each kernel that differs, has a finding or cannot run. Throws MissingPart unless
/// launch_is_available.
[[nodiscard]] std::vector<std::string> rehearse(const ProbeSet& set, int count);

}  // namespace wavemma
