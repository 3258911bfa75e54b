// A summation as options of `gemm`.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/support/option.h"
#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

/// The settings that select the summation; nothing if it has none for that.
[[nodiscard]] std::optional<std::vector<Setting>> gemm_words(const Scene& scene, const Summation& summation);

}  // namespace wavemma::diagnosis
