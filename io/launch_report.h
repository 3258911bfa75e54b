// What a launch did, for programs and for people. docs/launch.md lists the JSON's keys.
#pragma once

#include "wavemma/io/front.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/json.h"

namespace wavemma {

[[nodiscard]] Json report_json(const Kernel& kernel, const LaunchReport& report);
[[nodiscard]] Json resources_json(const Resources& resources);

/// Notes on the evidence, on approximate operations, and the report's own; not the findings.
void note_report(const LaunchReport& report, const Front& front);

}  // namespace wavemma
