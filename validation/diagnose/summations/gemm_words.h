// A summation as options of the command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

/// The words of `gemm`'s command line that select the summation; nothing if it has none for that.
[[nodiscard]] std::optional<std::vector<std::string>> gemm_words(const Scene& scene, const Summation& summation);

}  // namespace wavemma::diagnosis
