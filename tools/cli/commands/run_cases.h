#pragma once

#include "tools/cli/command.h"

namespace wavemma {

/// `run --cases FILE`. Refuses the options of `run`'s other forms.
[[nodiscard]] Exit run_cases(const Arguments& arguments);

}  // namespace wavemma
