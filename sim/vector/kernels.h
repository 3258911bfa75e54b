// The vector kernels, compiled for each of Highway's targets and chosen at run time. Each equals the scalar steps bit
// for bit on the tiles that it takes.
//
// A datapath has up to three, from the fastest to the most general. The last takes every tile.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "wavemma/sim/datapath.h"
#include "wavemma/sim/vector/float_mode.h"
#include "wavemma/sim/vector/panel.h"

namespace wavemma {

struct TileJob {
  const Datapath& datapath;
  const Panel& a;  ///< The rows.
  const Panel& b;
  int rows;
  int cols;
  int step_length;
  std::uint32_t* accumulators;  ///< kTileRows x b.lines codes, as in a CodeArray.
};

/// The finite products that a kernel takes: below 2^top, multiples of 2^bottom, and with top - bottom at most `span`.
struct Window {
  static constexpr int kNoLimit = std::numeric_limits<int>::max();

  /// With the defaults nothing that is aligned in f32 overflows or underflows, and no result is subnormal.
  int top = 60;
  int bottom = -100;
  int span = kNoLimit;
  bool takes_zeros = true;
  bool narrow = false;  ///< Both panels must be Bounds::narrow.

  [[nodiscard]] constexpr bool takes(const Bounds& a, const Bounds& b) const {
    if (!a.finite || !b.finite || (narrow && !(a.narrow && b.narrow))) return false;
    if (!takes_zeros && (a.has_zeros || b.has_zeros)) return false;
    return a.top + b.top <= top && a.bottom + b.bottom >= bottom && a.top + b.top - a.bottom - b.bottom <= span;
  }
};

struct TileKernel {
  /// Returns false, with the accumulators untouched, if it cannot take them.
  bool (*run)(const TileJob& job) = nullptr;
  PanelForm form = PanelForm::kCodes;
  std::optional<Window> window;  ///< Without one it takes any panels.
  FloatMode mode = FloatMode::kNearest;
  bool takes_reused = true;  ///< Otherwise it leaves such panels to the next, which is faster once they are decoded.
};

struct TileKernels {
  std::array<TileKernel, 3> list;  ///< Those without a function are skipped.
  bool fold = false;               ///< They all take folded panels.

  [[nodiscard]] bool empty() const { return list.back().run == nullptr; }
};

struct Decoder {
  /// Fills the form's arrays, and the bounds.
  void (*run)(const Datapath& datapath, PanelForm form, Panel& panel) = nullptr;
  int tile_cols = kTileRows;
};

[[nodiscard]] Decoder select_decoder();

/// Those below that serve the datapath. Only models from files, or swapped in, may have none.
[[nodiscard]] TileKernels select_kernels(const Datapath& datapath);

[[nodiscard]] TileKernels select_fma_kernels(const Datapath& datapath);
[[nodiscard]] TileKernels select_integer_kernels(const Datapath& datapath);
[[nodiscard]] TileKernels select_exact_kernels(const Datapath& datapath);
[[nodiscard]] TileKernels select_cdna_kernels(const Datapath& datapath);
/// Those of select_cdna_kernels that compute an AlignedStep in f64.
[[nodiscard]] TileKernels select_aligned_kernels(const Datapath& datapath);
[[nodiscard]] TileKernels select_rdna3_kernels(const Datapath& datapath);
[[nodiscard]] TileKernels select_rdna4_kernels(const Datapath& datapath);

/// Whether f32 holds every product exactly, scales included, when it is within range.
[[nodiscard]] inline bool products_fit_f32(const Operation& op) {
  const bool plain_scales = !op.instruction->scaled() || (*op.scale_a == kE8m0 && *op.scale_b == kE8m0);
  return plain_scales && op.a->fraction_bits + op.b->fraction_bits + 2 <= 24;
}

}  // namespace wavemma
