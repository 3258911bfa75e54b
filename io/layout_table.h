// An operand's layout, written out for programs and for people.
#pragma once

#include <string>
#include <vector>

#include "wavemma/io/json.h"
#include "wavemma/isa/operation.h"

namespace wavemma {

/// A layout table as docs/case-files.md describes it. Throws Error if the instruction has no such operand.
[[nodiscard]] Json layout_json(const Operation& operation, Operand operand);

/// The operand's matrix with a lane in each cell. Registers and bits depend on one index only, so they go in the
/// margin. A long K is shown in runs of elements that lie side by side in a lane.
struct LayoutPicture {
  std::vector<std::string> caption;
  std::vector<std::vector<std::string>> rows;
};

[[nodiscard]] LayoutPicture layout_picture(const Operation& operation, Operand operand);

}  // namespace wavemma
