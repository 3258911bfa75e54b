// An operand's layout, written out for programs and for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/layouts/layout.h"
#include "wavemma/render/palette.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// A layout table as docs/case-files.md describes it. Throws Error if the instruction has no such operand.
[[nodiscard]] Json layout_json(const Operation& operation, Operand operand);

/// The operand's matrix with a lane in each cell. Registers and bits depend on one index only, so they go in the
/// margin. A long K is shown in runs of elements that lie side by side in a lane.
struct LayoutPicture {
  struct Cell {
    Element first;  ///< Of its run.
    /// A hue for each 16 lanes, in a shade that alternates with the register. None for an element in no register.
    std::optional<Colour> colour;
  };

  std::vector<std::string> caption;
  /// Each is a margin, which starts with the block if there are several, then `|`, then the cells.
  std::vector<std::vector<std::string>> rows;
  int margin = 0;
  int blocks = 1;
  /// For each row, what its cells show. Empty for a heading.
  std::vector<std::vector<Cell>> cells;
};

[[nodiscard]] LayoutPicture layout_picture(const Operation& operation, Operand operand);

/// The darker shade that pictures give this lane.
[[nodiscard]] inline Colour lane_colour(int lane) { return tint(kPalette[lane / 16], 30); }

/// `v_mfma_f32_16x16x4_f32 on gfx942, wave64`, with any modifiers.
[[nodiscard]] std::string layout_title(const Operation& operation);
/// `published (AMD's matrix instruction calculator and ISA guides)`.
[[nodiscard]] std::string layout_evidence(const Operation& operation);

/// `A[3][70]`, or `A[3][1] of block 2` if the instruction has several.
[[nodiscard]] std::string element_name(const Instruction& instruction, Operand operand, Element element);
/// `lane 19, v5 bits 23:16`, for an item of `width` bits; `lane 3, v0 bits 31:30 and v1 bits 3:0` if it runs on.
[[nodiscard]] std::string slot_name(Slot slot, int width);

}  // namespace wavemma
