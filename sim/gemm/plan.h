// A GEMM as the instruction sees it: operands checked, swapped and compressed; the schedule spelled out as lists of k;
// and the order in which their sums are added.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// What one accumulator meets, instruction after instruction. An entry beyond its operand stands for padding.
struct Pass {
  std::vector<Index> a_k;  ///< Columns of A, one for each product.
  std::vector<Index> b_k;  ///< Rows of B; for a sparse instruction, two for each product.
  std::vector<Index> scale_blocks;
};

/// One part of a split K: one pass, or a VDMFMA's two.
using Part = std::vector<Pass>;

/// Consecutive instructions of one pass.
struct Stretch {
  const Pass& pass;
  int chain;  ///< The pass's place in its part.
  Index first_tile;
  Index end_tile;
};

class Plan {
 public:
  /// Throws Error for anything that gemm refuses.
  Plan(const Datapath& datapath, const GemmOperands& given, const GemmOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  /// Takes an adder through the schedule of the rows in one class, and returns its finished sum. `gemm` and `explain`
  /// both go this way. The adder has a type Sum, and:
  ///
  ///     Sum start(Index part);                 // The part's first accumulator.
  ///     Sum zero();                            // That of a second chain.
  ///     void run(const Stretch&, Sum& sum);
  ///     void add(Sum& sum, Sum more);
  template <class Adder>
  [[nodiscard]] Adder::Sum walk(Adder& adder, Index row_class) const {
    const std::vector<Part>& parts = parts_by_row_class[row_class];
    if (reduction_.empty()) return walk_tree(adder, parts, 0, std::ssize(parts));
    typename Adder::Sum sum = walk_part(adder, parts, reduction_.front());
    for (std::size_t next = 1; next < reduction_.size(); ++next)
      adder.add(sum, walk_part(adder, parts, reduction_[next]));
    return sum;
  }

  /// Rows of one class have the same order of k. There are two, even and odd, if each half wave has its own.
  [[nodiscard]] Index row_classes() const { return std::ssize(parts_by_row_class); }
  [[nodiscard]] Index class_of(Index row) const { return row % row_classes(); }

  /// With swapped operands, those of the transposed product. A sparse A is stored values with an index.
  GemmOperands operands;
  std::vector<std::vector<Part>> parts_by_row_class;
  Index tile_products = 0;  ///< How many entries of a pass's `a_k` belong to one tile of K.
  Evidence evidence;

 private:
  template <class Adder>
  [[nodiscard]] Adder::Sum walk_part(Adder& adder, const std::vector<Part>& parts, Index number) const {
    const Part& part = parts[number];
    const Index tiles = std::ssize(part.front().a_k) / tile_products;
    const Index length = part.size() == 2 && collapse_ == Collapse::kPerTile ? 1 : tiles;
    typename Adder::Sum sum = adder.start(number);
    for (Index first = 0; first < tiles; first += length) {
      adder.run({part.front(), 0, first, first + length}, sum);
      if (part.size() == 1) continue;
      typename Adder::Sum second = adder.zero();
      adder.run({part.back(), 1, first, first + length}, second);
      adder.add(sum, std::move(second));
    }
    return sum;
  }

  /// The parts from `first` to below `end`. Neighbours are added first.
  template <class Adder>
  [[nodiscard]] Adder::Sum walk_tree(Adder& adder, const std::vector<Part>& parts, Index first, Index end) const {
    if (end - first == 1) return walk_part(adder, parts, first);
    const Index middle = first + static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(end - first - 1)));
    typename Adder::Sum sum = walk_tree(adder, parts, first, middle);
    adder.add(sum, walk_tree(adder, parts, middle, end));
    return sum;
  }

  /// The parts' numbers in the order in which they are added; empty for a tree.
  std::vector<Index> reduction_;
  Collapse collapse_;
  SparseMatrix compressed_;
};

}  // namespace wavemma
