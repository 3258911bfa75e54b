// A GEMM as the instruction sees it: operands checked, swapped and compressed; the schedule spelled out as lists of k;
// and the order in which their sums are added.
#pragma once

#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/block_scales.h"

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

  /// Moves on to another product of a batch. Throws Error unless its operands have the first one's shapes and formats.
  void use(const Datapath& datapath, const GemmOperands& given, const GemmOptions& options);

  /// Takes an adder through the schedule of the rows in one class, and returns its finished sum. `gemm` and `explain`
  /// both go this way. The adder has a type Sum, and:
  ///
  ///     Sum start(Index part);   // The part's first accumulator; with float scales, its first f32 total.
  ///     Sum zero();              // The first accumulator of any other chain.
  ///     void run(const Stretch&, Sum& sum);
  ///     void add(Sum& sum, Sum more);
  ///     void promote(Sum& total, Sum sum, Index k);  // Adds the sum times the float scales at that k.
  ///     void round(Sum& sum, const Format& format);  // To nearest even. The result may be kept in f32.
  template <class Adder>
  [[nodiscard]] Adder::Sum walk(Adder& adder, Index row_class) const {
    const std::vector<Part>& parts = parts_by_row_class[row_class];
    typename Adder::Sum sum =
        reduction_.empty() ? walk_tree(adder, parts, 0, std::ssize(parts)) : walk_list(adder, parts);
    if (!float_scales || float_scales->promote_k != 0) return sum;
    typename Adder::Sum total = adder.start(0);
    adder.promote(total, std::move(sum), 0);
    return total;
  }

  /// Rows of one class have the same order of k. There are two, even and odd, if each half wave has its own.
  [[nodiscard]] Index row_classes() const { return std::ssize(parts_by_row_class); }
  [[nodiscard]] Index class_of(Index row) const { return row % row_classes(); }

  /// With swapped operands, those of the transposed product. A sparse A is stored values with an index.
  GemmOperands operands;
  bool has_ascending_positions = true;      ///< In the sparse indices of every product so far.
  std::optional<FloatScales> float_scales;  ///< If present, `operands` has no scales.
  std::vector<std::vector<Part>> parts_by_row_class;
  Index tile_products = 0;  ///< How many entries of a pass's `a_k` belong to one tile of K.
  Evidence evidence;

 private:
  /// The part's tiles from `first` to below `end`.
  template <class Adder>
  void walk_tiles(Adder& adder, const Part& part, Index first, Index end, Adder::Sum& sum) const {
    const Index length = part.size() == 2 && collapse_ == Collapse::kPerTile ? 1 : end - first;
    for (; first < end; first += length) {
      adder.run({part.front(), 0, first, first + length}, sum);
      if (part.size() == 1) continue;
      typename Adder::Sum second = adder.zero();
      adder.run({part.back(), 1, first, first + length}, second);
      adder.add(sum, std::move(second));
    }
  }

  template <class Adder>
  [[nodiscard]] Adder::Sum walk_part(Adder& adder, const std::vector<Part>& parts, Index number) const {
    const Part& part = parts[number];
    const Index tiles = std::ssize(part.front().a_k) / tile_products;
    typename Adder::Sum total = adder.start(number);
    if (float_scales && float_scales->promote_k != 0) {
      for (Index first = 0, end = 0; first < tiles; first = end) {
        const Index k = promotion_start(part.front(), first);
        while (end < tiles && promotion_start(part.front(), end) == k) ++end;
        typename Adder::Sum sum = adder.zero();
        walk_tiles(adder, part, first, end, sum);
        adder.promote(total, std::move(sum), k);
      }
    } else {
      if (float_scales) total = adder.zero();
      walk_tiles(adder, part, 0, tiles, total);
    }
    if (part_format_ != nullptr) adder.round(total, *part_format_);
    if (reduction_format_ != nullptr && reduction_format_ != part_format_) adder.round(total, *reduction_format_);
    return total;
  }

  template <class Adder>
  void add_parts(Adder& adder, Adder::Sum& sum, Adder::Sum&& more) const {
    adder.add(sum, std::move(more));
    if (reduction_format_ != nullptr) adder.round(sum, *reduction_format_);
  }

  template <class Adder>
  [[nodiscard]] Adder::Sum walk_list(Adder& adder, const std::vector<Part>& parts) const {
    typename Adder::Sum sum = walk_part(adder, parts, reduction_.front());
    for (std::size_t next = 1; next < reduction_.size(); ++next)
      add_parts(adder, sum, walk_part(adder, parts, reduction_[next]));
    return sum;
  }

  /// The parts from `first` to below `end`. Neighbours are added first.
  template <class Adder>
  [[nodiscard]] Adder::Sum walk_tree(Adder& adder, const std::vector<Part>& parts, Index first, Index end) const {
    if (end - first == 1) return walk_part(adder, parts, first);
    const Index middle = first + static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(end - first - 1)));
    typename Adder::Sum sum = walk_tree(adder, parts, first, middle);
    add_parts(adder, sum, walk_tree(adder, parts, middle, end));
    return sum;
  }

  /// Sets `operands` and `float_scales`.
  void take(const Instruction& i, const GemmOperands& given, const Schedule& schedule);

  /// The first k of those that are promoted together with this tile.
  [[nodiscard]] Index promotion_start(const Pass& pass, Index tile) const;

  /// The parts' numbers in the order in which they are added; empty for a tree.
  std::vector<Index> reduction_;
  Collapse collapse_;
  const Format* part_format_;
  const Format* reduction_format_;
  GemmOperands first_;
  Index period_ = 0;  ///< After how many k their order repeats.
  SparseMatrix compressed_;
};

}  // namespace wavemma
