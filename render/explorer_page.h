// The layout explorer as one self-contained HTML page. See docs/explorer.md.
#pragma once

#include <optional>
#include <string>

#include "wavemma/isa/operation.h"

namespace wavemma {

/// What the page shows when its URL has no fragment. It fills in what is absent with a familiar instruction.
struct ExplorerOpening {
  std::optional<Operation> operation;  ///< With its explorer_modifiers. It overrides `target` and `wave`.
  const Target* target = nullptr;
  std::optional<int> wave;
  const Target* versus = nullptr;  ///< Its closest instruction is set beside the first.
  std::optional<int> versus_wave;
};

/// The page holds every instruction of every target. Throws Error if the opening's target lacks its wave size.
[[nodiscard]] std::string explorer_page(const ExplorerOpening& opening = {});

}  // namespace wavemma
