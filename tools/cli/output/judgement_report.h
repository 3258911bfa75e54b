// A Judgement as text and as JSON. See docs/compare.md.
#pragma once

#include <string>

#include "tools/cli/input/judgement.h"
#include "wavemma/support/json.h"

namespace wavemma {

void print_judgement(const Judgement& judgement);
[[nodiscard]] Json judgement_json(const Judgement& judgement);

/// `[3][5]`; in a batch, `[1][3][5]`.
[[nodiscard]] std::string place_text(const Place& place, bool batched);
/// `{"batch", "row", "col"}`.
[[nodiscard]] Json place_json(const Place& place);
/// `3f800000 (1)`.
[[nodiscard]] std::string code_text(const Format& format, Code code);

}  // namespace wavemma
