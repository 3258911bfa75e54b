// The model against a GPU: run cases on both, and shrink what differs.
//
//     Gpu gpu({});
//     const Operation operation = find_operation(gpu.info().target->name, "v_wmma_f32_16x16x16_f16");
//     const ProbeSet probes = build_probe_set(*gpu.info().target, {&operation, 1}, {}, 5);
//     const ProbeOutcome outcome = cross_check(gpu, probes, survey_cases(operation, 8, 0));
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "wavemma/validation/cases.h"
#include "wavemma/validation/device/gpu.h"
#include "wavemma/validation/device/probe_set.h"

namespace wavemma {

/// How the `source` of a case begins if a device returned its `d`. `fit` knows a measurement by it.
inline constexpr std::string_view kDeviceSourcePrefix = "returned by ";

struct JudgedCase {
  Case captured;  ///< With the `d` that the device returned, and a `source` that names it.
  Verdict verdict;

  [[nodiscard]] bool differs() const { return !verdict.mismatches.empty(); }
};

struct ProbeOutcome {
  std::vector<JudgedCase> cases;
  /// From the first case that differs. Absent if none does, or if the device answered otherwise the second time.
  std::optional<JudgedCase> shrunk;
};

/// The cases must share one operation. With a model, that takes the place of the instruction's own arithmetic.
[[nodiscard]] ProbeOutcome cross_check(Gpu& gpu, const ProbeSet& probes, std::vector<Case> cases,
                                       const Arithmetic* model = nullptr);

}  // namespace wavemma
