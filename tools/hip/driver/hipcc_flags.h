// Reads hipcc's command line, as far as is needed to complete it for clang.
#pragma once

#include <optional>
#include <span>

#include "wavemma/sim/launch/compiler/recipe.h"

namespace wavemma {

struct HipccRequest {
  /// For clang, in the user's order. Each input has its language before it, and hipcc's own flags are translated.
  Flags words;
  std::vector<std::string> processors;  ///< Of --offload-arch, without features or repeats.
  std::optional<std::string> rocm;
  std::string first_source;
  bool has_inputs = false;
  bool links = true;  ///< A program or a shared library.

  /// Whether a word starts with this.
  [[nodiscard]] bool has(std::string_view prefix) const;
};

/// Response files are read in. Throws Error for a flag that lacks its value.
[[nodiscard]] HipccRequest read_hipcc_flags(std::span<const std::string> arguments);

}  // namespace wavemma
