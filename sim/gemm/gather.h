// Copies codes from a matrix with any strides into panels.
#pragma once

#include <array>
#include <span>

#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/vector/panel.h"

namespace wavemma {

/// Reads matrix[line][k] for the given lines and k into one array of each panel: the first panel takes the first lines.
/// Where k is beyond the matrix, or the matrix is absent, the code is `padding[0]` at even places of `ks`
/// and `padding[1]` at odd ones.
void gather(const MatrixView& matrix, std::span<const Index> lines, std::span<const Index> ks,
            std::array<Code, 2> padding, std::span<Panel> panels, CodeArray Panel::* array);

}  // namespace wavemma
