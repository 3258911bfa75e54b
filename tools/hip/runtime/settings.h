// The environment variables that the runtime reads. See docs/hip.md.
#pragma once

#include <optional>

#include "wavemma/sim/launch/launch.h"

namespace wavemma::hip {

struct Settings {
  const Target* target = nullptr;  ///< Null if the program's own code is to say.
  std::optional<int> wave;
  LaunchOptions launch;
  bool strict = false;  ///< Warnings count as errors.
  int devices = 1;
  std::optional<int> multiprocessors;
};

/// Throws Error for a value that cannot be meant.
[[nodiscard]] Settings settings_from_environment();

}  // namespace wavemma::hip
