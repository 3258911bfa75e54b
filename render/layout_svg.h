// Pictures of layouts as SVG. It has no script, style sheet, id or link, so several can share a page or a notebook.
#pragma once

#include <span>
#include <string>

#include "wavemma/isa/operation.h"

namespace wavemma {

/// The operand's matrix with a lane in each cell, coloured by lane and register. Throws Error if the instruction has no
/// such operand.
[[nodiscard]] std::string layout_svg(const Operation& operation, Operand operand);

/// Several operands, one below the other. Several instructions are set side by side, each with the operands it has.
[[nodiscard]] std::string layout_svg(std::span<const Operation> operations, std::span<const Operand> operands);

}  // namespace wavemma
