// Accumulates one tile of outputs, by the fastest vector kernel that takes its data, or else by the scalar steps.
#pragma once

#include <cstddef>

#include "wavemma/sim/path.h"
#include "wavemma/sim/vector/kernels.h"

namespace wavemma {

/// Its functions need a DefaultFloatEnvironment.
class TileEngine {
 public:
  /// The datapath must outlive it.
  TileEngine(const Datapath& datapath, Path path);

  [[nodiscard]] const Datapath& datapath() const { return datapath_; }

  [[nodiscard]] int tile_cols() const { return decoder_.tile_cols; }
  [[nodiscard]] int tile_size() const { return kTileRows * tile_cols(); }

  /// Whether a tile of 16 columns leaves half of each row of vectors idle, unless its panels are folded.
  [[nodiscard]] bool can_fold() const;

  /// A panel of zeros with room for this many products. Only a dense operand can be B and rows, or A and columns.
  [[nodiscard]] Panel make_panel(Operand operand, bool is_rows, int products) const;

  /// Runs the panels' instructions on the first `rows` x `cols` accumulators of tile number `tile`. The panels hold
  /// whole instructions; only one if it modifies C, or gives D another format than C's. Whoever changes a panel must
  /// clear its `decoded_forms`. Returns the place in TileKernels::list of the kernel that ran, or -1.
  int accumulate(Panel& a, Panel& b, int rows, int cols, CodeArray& accumulators, std::size_t tile) const;

 private:
  void decode(Panel& panel, PanelForm form) const;
  [[nodiscard]] bool run(const TileKernel& kernel, Panel& a, Panel& b, const TileJob& job) const;
  [[nodiscard]] Code accumulate_by_definition(const Panel& a, const Panel& b, int row, int col, Code c) const;

  const Datapath& datapath_;
  int step_length_;
  Decoder decoder_;
  TileKernels kernels_;
};

}  // namespace wavemma
