// Running cases on something other than the model, and shrinking those on which the two disagree.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "wavemma/validation/cases.h"
#include "wavemma/validation/device/launcher.h"

namespace wavemma {

/// Runs an operation's probe on operands from as_probe_operands, and gives each D.
using ProbeRunner = std::function<std::vector<Registers>(const Operation&, std::span<const WaveOperands>)>;

/// For the probes of the launcher's code object.
[[nodiscard]] ProbeRunner probe_runner(Launcher launcher);

/// The cases, which must share one operation, with the `d` that the probe returns and no `source`.
[[nodiscard]] std::vector<Case> capture(const ProbeRunner& run_probe, std::vector<Case> cases);

/// From a capture that differs from the model, a smaller one that still does: as many inputs as can be are neutral.
/// It is an `element` case if the difference survives the move to D[0][0]. Nothing if the difference does not repeat.
[[nodiscard]] std::optional<Case> shrink(const ProbeRunner& run_probe, CaseRunner& model, const Case& captured);

/// The inputs that are not neutral, as `a[0][3] = 3c00 (1)`.
[[nodiscard]] std::vector<std::string> describe_inputs(const Case& shrunk);

}  // namespace wavemma
