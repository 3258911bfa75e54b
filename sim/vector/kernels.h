// The vector kernels, compiled for each of Highway's targets and chosen at run time.
//
// A kernel equals the scalar steps bit for bit on the outputs that it takes. It declines the others (infinities, NaNs,
// extreme exponents), and leaves their accumulators untouched.
#pragma once

#include <array>
#include <cstdint>

#include "wavemma/sim/datapath.h"
#include "wavemma/sim/vector/panel.h"

namespace wavemma {

struct TileJob {
  const Datapath& datapath;
  const Panel& a;
  const Panel& b;
  int rows;
  std::uint32_t* accumulators;  ///< kTileRows x b.lines codes, as in a CodeArray.
  /// Set by the kernel: bit j of entry i for a declined output (i, j).
  std::array<std::uint32_t, kTileRows> declined{};
};

/// What a kernel reads of a panel.
enum class PanelForm {
  kCodes,          ///< `values` or `wide_values`, which are the f32 or f64 codes themselves.
  kIntegers,       ///< `values`.
  kFlushedValues,  ///< `values` without subnormals, and the bounds.
  kValues,         ///< `values` and the bounds.
  kWideValues,     ///< `wide_values` and the bounds.
  kAligned,        ///< `values`, `terms` and the bounds.
};

struct TileKernel {
  void (*run)(TileJob& job) = nullptr;  ///< Null if there is no kernel for the datapath.
  PanelForm form = PanelForm::kValues;
};

struct Decoder {
  void (*run)(const Datapath& datapath, PanelForm form, Panel& panel) = nullptr;
  int tile_cols = kTileRows;
};

[[nodiscard]] Decoder select_decoder();

/// The one of those below that serves the datapath.
[[nodiscard]] TileKernel select_kernel(const Datapath& datapath);

[[nodiscard]] TileKernel select_fma_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_integer_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_exact_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_tree_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_aligned_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_ones_complement_kernel(const Datapath& datapath);
[[nodiscard]] TileKernel select_floored_kernel(const Datapath& datapath);

/// Whether f32 holds every product exactly, scales included, when it is within range.
[[nodiscard]] inline bool products_fit_f32(const Operation& op) {
  const bool plain_scales = !op.instruction->scaled() || (*op.scale_a == kE8m0 && *op.scale_b == kE8m0);
  return plain_scales && op.a->fraction_bits + op.b->fraction_bits + 2 <= 24;
}

}  // namespace wavemma
