// Copies codes from a matrix with any strides into panels.
#pragma once

#include <array>
#include <span>

#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/vector/panel.h"

namespace wavemma {

/// The k of a matrix that some panels take, in their order.
struct PanelKs {
  static constexpr int kLongestRange = 8 * kMaxPanelProducts;

  /// Those from `count` on are beyond the matrix.
  PanelKs(std::span<const Index> order, Index count);

  std::span<const Index> ks;
  bool padded = false;  ///< Some are beyond it.
  /// The others lie from `least` to below `least + range`. The range is 0 if that is too long to read as a whole.
  Index least = 0;
  int range = 0;
  std::array<std::int16_t, kLongestRange> places;  ///< Where each k of the range is in `ks`, or -1.
};

struct GatherJob {
  MatrixView matrix;  ///< Lines by k. It may be absent. Any pairs are in its rows.
  /// The first panel takes the first lines. Those that no panel takes are the next to be wanted, and are prefetched.
  std::span<const Index> lines;
  const PanelKs& ks;
  /// The codes for a k beyond the matrix, at even and at odd places.
  std::array<Code, 2> padding;
  std::span<Panel> panels;
  CodeArray Panel::* array;
};

/// A panel's lines beyond the job's repeat the last one, which leaves its bounds as they are.
void gather(const GatherJob& job);

}  // namespace wavemma
