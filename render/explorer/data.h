// Everything that the explorer's page knows, from the model. render/explorer/web/model.js reads it, and says how.
#pragma once

#include "wavemma/isa/operation.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// Every target, instruction and wave size, with each legal combination of the modifiers that the page offers.
[[nodiscard]] Json explorer_data();

/// The part of the operation's modifiers that the page offers: what moves elements or chooses a format.
[[nodiscard]] Modifiers explorer_modifiers(const Operation& operation);

}  // namespace wavemma
