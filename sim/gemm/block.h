// Computes one block of D from start to finish. Blocks share nothing that changes, so threads need no barrier.
//
// K is walked in slabs. For each, B's part is gathered and decoded once and stays in the L2 cache, while one panel of A
// after another passes over it. A block of few columns is computed transposed, so that its rows fill the vectors.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "wavemma/sim/gemm/plan.h"
#include "wavemma/sim/vector/engine.h"
#include "wavemma/sim/vector/gather.h"

namespace wavemma {

/// Larger blocks would decode less often, but their sums and B's panels would leave the L2 cache.
inline constexpr Index kMostBlockRows = 512;
inline constexpr Index kMostBlockCols = 256;

/// Rows and columns of the plan's product.
struct Block {
  std::span<const Index> rows;
  std::span<const Index> cols;
};

/// Where a block's outputs go: output (i, j) is entry first + i * row_stride + j * col_stride of D.
struct Destination {
  Matrix& d;
  Index first;
  Index row_stride;
  Index col_stride;
};

/// Owns scratch memory, so each thread needs its own.
class BlockComputer {
 public:
  /// Its arguments must outlive it. `on_work` is told of the products that each panel of A adds, and may throw to stop.
  BlockComputer(const Datapath& datapath, const Plan& plan, const GemmOptions& options,
                std::function<void(Index)> on_work);

  BlockComputer(const BlockComputer&) = delete;
  BlockComputer& operator=(const BlockComputer&) = delete;
  ~BlockComputer() = default;

  /// It needs a DefaultFloatEnvironment.
  void compute(const Block& block, const Destination& destination);

 private:
  /// A block's running values, tile after tile, and their format.
  struct Sum {
    CodeArray codes;
    const Format* format;
  };

  friend Plan;  // Its walk calls these.
  [[nodiscard]] Sum start(Index part) const;
  [[nodiscard]] Sum zero() const;
  void run(const Stretch& stretch, Sum& sums);
  static void add(Sum& sums, Sum more);
  void promote(Sum& totals, Sum sums, Index k) const;
  static void round(Sum& sums, const Format& format);

  /// One operand's part of a slab.
  struct Slab {
    Slab(Operand of, std::span<const Index> order, Index k, std::span<const Index> blocks, Index block_count)
        : operand(of), ks(order, k), scale_blocks(blocks, block_count) {}

    Operand operand;
    PanelKs ks;
    PanelKs scale_blocks;
  };

  /// The panels for tiles whose rows are one operand's.
  struct Panels {
    std::optional<Panel> rows;
    std::vector<Panel> columns;
  };

  [[nodiscard]] std::span<const Index> rows_in_class(std::span<const Index> rows, Index row_class);
  void arrange_tiles();
  void run_slab(const TileEngine& engine, const Pass& pass, Index first, Index end, Sum& sums);
  [[nodiscard]] const Slab& slab_of(Operand operand, const Pass& pass, Index first, Index end);
  void load(const Slab& slab, std::span<const Index> lines, std::span<Panel> panels) const;
  void write(const Sum& sums, const Destination& destination);

  /// Calls visit(i, j, place in a Sum, count) for each run of a row's outputs within one tile.
  template <class Visit>
  void for_each_run(const Visit& visit) const;

  const Plan& plan_;
  const GemmOptions& options_;
  const Instruction& instruction_;
  std::function<void(Index)> on_work_;
  std::optional<Datapath> unnarrowed_;  ///< With C's format for D, if they differ.
  TileEngine engine_;                   ///< Keeps C's format.
  TileEngine last_engine_;              ///< Gives D's. It reads the other's panels.
  int slab_products_ = 0;
  std::array<Panels, 2> panels_;  ///< The second are for transposed tiles.
  std::array<std::optional<Slab>, 2>
      slabs_;                      ///< A's and B's latest, which all products of a batch with a short K share.
  mutable CodeArray spare_sums_;   ///< Those of the block before, to be used again.
  Block block_;                    ///< The rows of one class.
  std::vector<Index> rows_;        ///< What it points to, if there are several classes.
  std::vector<Index> row_places_;  ///< Where each is in the whole block.
  Block tiled_;                    ///< The same, as the tiles have it.
  bool transposed_ = false;
  bool folded_ = false;
  Index tiles_across_ = 0;
  const Format* last_written_ = nullptr;
  bool copies_sums_ = false;  ///< Sums in that format are D's codes as they are.
};

}  // namespace wavemma
