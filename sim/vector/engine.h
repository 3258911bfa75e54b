// Accumulates one tile of outputs: by a vector kernel where there is one, and by the scalar steps for what it declines.
#pragma once

#include <cstddef>

#include "wavemma/sim/path.h"
#include "wavemma/sim/vector/kernels.h"

namespace wavemma {

/// Its functions need a DefaultFloatEnvironment.
class TileEngine {
 public:
  TileEngine(const Datapath& datapath, Path path);

  [[nodiscard]] const Datapath& datapath() const { return datapath_; }
  [[nodiscard]] bool is_vectorised() const { return kernel_.run != nullptr; }
  [[nodiscard]] int tile_cols() const { return decoder_.tile_cols; }
  [[nodiscard]] int tile_size() const { return kTileRows * tile_cols(); }

  /// Whether an instruction alone leaves half of each row of vectors idle, unless its panels are folded.
  [[nodiscard]] bool can_fold() const;

  /// A panel of zeros for A or B, with room for this many products.
  [[nodiscard]] Panel make_panel(Operand operand, int products) const;
  /// Call it whenever the panel's codes or depth have changed.
  void decode(Panel& panel) const;

  /// Runs the panels' instructions on the first `rows` x `cols` accumulators of tile number `tile`. The panels hold
  /// whole instructions; only one if it modifies C, or gives D another format than C's.
  void accumulate(const Panel& a, const Panel& b, int rows, int cols, CodeArray& accumulators, std::size_t tile) const;

 private:
  [[nodiscard]] Code accumulate_by_definition(const Panel& a, const Panel& b, int row, int col, Code c) const;

  Datapath datapath_;
  Decoder decoder_;
  TileKernel kernel_;
};

}  // namespace wavemma
