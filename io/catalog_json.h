// The catalogue as JSON. docs/catalogue.md lists the keys.
#pragma once

#include "wavemma/isa/operation.h"
#include "wavemma/sim/arithmetic/models.h"
#include "wavemma/support/json.h"

namespace wavemma {

[[nodiscard]] Json target_json(const Target& target);

[[nodiscard]] Json model_json(const Arithmetic& model);

/// The keys that name an operation: `target`, `instruction`, `wave` and `modifiers`.
[[nodiscard]] Json naming_json(const Operation& operation);

/// Shape, formats, registers, cycles and evidence.
[[nodiscard]] Json summary_json(const Operation& operation);

/// The summary, with names, modifiers, sources and code to paste.
[[nodiscard]] Json details_json(const Operation& operation);

}  // namespace wavemma
