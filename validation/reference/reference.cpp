#include "wavemma/validation/reference/reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/block_scales.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma {
namespace {

/// Pieces of this size in M, N and K are decoded at a time, so the operands never exist in f64.
constexpr Index kPiece = 512;
/// The size of the partial sums is taken at about this many places of K, or more.
constexpr Index kCheckpoints = 8;

double value_of(const Number& x) {
  if (x.is_nan()) return std::numeric_limits<double>::quiet_NaN();
  const double magnitude = x.is_infinity() ? std::numeric_limits<double>::infinity()
                                           : std::ldexp(static_cast<double>(x.significand), x.unit_exponent());
  return x.negative ? -magnitude : magnitude;
}

/// The worth of the lowest bit that is set; infinite if there is none.
double lowest_bit(const Number& x) {
  if (x.significand == 0) return std::numeric_limits<double>::infinity();
  return std::ldexp(1.0, x.unit_exponent() + std::countr_zero(x.significand));
}

/// A, or the transpose of B: a line for each row or column of D.
struct Lines {
  MatrixView values;
  MatrixView index;
  BlockScales blocks;

  [[nodiscard]] Number scale(Index line, Index k) const {
    return decode(*blocks.scales.format, blocks.scales.at(line / blocks.block_rows, k / blocks.block_cols));
  }

  /// Calls visit(k, value) for each stored value from `first` to before `end`. `first` is a multiple of four.
  template <class Visit>
  void for_each(Index line, Index first, Index end, Visit visit) const {
    const Index per_value = index.present() ? 2 : 1;
    const Index end_stored = index.present() ? stored_count(end) : end;
    for (Index stored = first / per_value; stored < end_stored; ++stored) {
      const Index k = index.present() ? expanded_k(stored, index.at(line, stored)) : stored;
      if (k >= end) continue;
      const Number value = decode(*values.format, values.at(line, stored));
      visit(k, blocks.scales.present() ? multiply(value, scale(line, k)) : value);
    }
  }
};

/// For each k, its share of a line's sum of squares, added up over some of the `count` lines.
std::vector<double> profile_along_k(const Lines& source, Index count, Index k) {
  constexpr Index kMostLines = 32;
  std::vector<double> profile(k);
  const Index taken = std::min(count, kMostLines);
  for (Index i = 0; i < taken; ++i) {
    std::vector<double> squares(k);
    source.for_each(i * count / taken, 0, k,
                    [&](Index at, const Number& x) { squares[at] += std::pow(value_of(x), 2); });
    const double sum = std::reduce(squares.begin(), squares.end());
    for (Index at = 0; at < k && std::isnormal(sum); ++at) profile[at] += squares[at] / sum;
  }
  return profile;
}

/// SumSizes::quietest. A few large k, such as a model's outlier channels, widen the tolerance of every element, but
/// not what the other tiles add. A tile too small to change an f32 sum at all does not count.
double quietest_tile(std::span<const double> a, std::span<const double> b, Index tile) {
  constexpr double kNegligible = 0x1p-48;
  const double total = std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  double quietest = 1;
  for (Index first = 0; first < std::ssize(a); first += tile) {
    const std::span<const double> part = a.subspan(first, std::min(tile, std::ssize(a) - first));
    const double share = std::inner_product(part.begin(), part.end(), b.begin() + first, 0.0) / total;
    if (share > kNegligible)
      quietest = std::min(quietest, share * static_cast<double>(a.size()) / static_cast<double>(part.size()));
  }
  return quietest;
}

/// Row-major arrays of one shape: factors, or the sums of their products.
struct Planes {
  std::vector<double> values;
  std::vector<double> squares;

  Planes(Index size, Sizes sizes) : values(size), squares(sizes == Sizes::kCompute ? size : 0) {}
};

/// The sums where some rows and columns cross.
struct BlockSums {
  Planes sums;
  std::vector<double> running_squares;  ///< The mean square of the partial sums.
  std::vector<double> row_units;        ///< The lowest bit of any factor in the line.
  std::vector<double> col_units;
};

class ReferenceGemm {
 public:
  ReferenceGemm(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options, Sizes sizes)
      : a_{operands.a},
        b_{operands.b.transposed()},
        c_(operands.c),
        k_(options.schedule.swap_operands ? operands.a.cols : operands.b.rows),
        epilogue_(options.epilogue),
        sizes_(sizes),
        float_scales_(has_float_scales(*datapath.operation.instruction, operands)) {
    const LineScales scales = line_scales(*datapath.operation.instruction, operands, options.schedule);
    a_.blocks = scales.a;
    b_.blocks = scales.b;
    if (options.schedule.swap_operands) {
      b_.index = operands.index.transposed();
    } else {
      a_.index = operands.index;
    }
    if (sizes == Sizes::kSkip) return;
    quietest_ = quietest_tile(profile_along_k(a_, operands.a.rows, k_), profile_along_k(b_, operands.b.cols, k_),
                              std::max(datapath.operation.instruction->k, kShortestTile));
  }

  [[nodiscard]] Reference allocate(Index size) const {
    return {std::vector<double>(size), std::vector<SumSizes>(sizes_ == Sizes::kCompute ? size : 0)};
  }

  /// Writes these rows and columns to the result, from entry `first` on with rows `stride` apart.
  void compute(std::span<const Index> rows, std::span<const Index> cols, Reference& result, Index first,
               Index stride) const {
    const BlockSums block = multiply_lines(rows, cols);
    const double alpha = epilogue_.alpha;
    const double c_weight = epilogue_.beta * (epilogue_.c_entry == CEntry::kFirst ? alpha : 1);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index j = 0; j < std::ssize(cols); ++j) {
        const Index at = i * std::ssize(cols) + j;
        const Number c = c_.present() && epilogue_.beta != 0 ? decode(*c_.format, c_.at(rows[i], cols[j])) : Number{};
        const double c_term = value_of(c) * c_weight;
        result.values[first + i * stride + j] = alpha * block.sums.values[at] + c_term;
        if (sizes_ == Sizes::kSkip) continue;
        result.sizes[first + i * stride + j] = {
            .norm = std::abs(alpha) * std::sqrt(block.sums.squares[at]),
            .running = std::abs(alpha) * std::sqrt(block.running_squares[at]),
            .c = c_term,
            .quietest = quietest_,
            .unit = std::min(block.row_units[i] * block.col_units[j], lowest_bit(c)),
            .float_scales = float_scales_};
      }
    }
  }

 private:
  /// Lowers each line's entry of `units` to the lowest bit that it meets.
  [[nodiscard]] Planes decode_lines(const Lines& source, std::span<const Index> lines, Index first, Index depth,
                                    std::span<double> units) const {
    Planes planes(std::ssize(lines) * depth, sizes_);
    for (Index i = 0; i < std::ssize(lines); ++i) {
      source.for_each(lines[i], first, first + depth, [&](Index k, const Number& number) {
        const Index at = i * depth + k - first;
        const double value = value_of(number);
        planes.values[at] += value;
        if (sizes_ == Sizes::kSkip) return;
        planes.squares[at] += value * value;
        units[i] = std::min(units[i], lowest_bit(number));
      });
    }
    return planes;
  }

  [[nodiscard]] BlockSums multiply_lines(std::span<const Index> rows, std::span<const Index> cols) const {
    constexpr double kNoBit = std::numeric_limits<double>::infinity();
    BlockSums block{.sums = Planes(std::ssize(rows) * std::ssize(cols), sizes_),
                    .row_units = std::vector(rows.size(), kNoBit),
                    .col_units = std::vector(cols.size(), kNoBit)};
    block.running_squares.resize(block.sums.squares.size());
    // A multiple of four keeps a sparse operand's groups whole.
    const Index piece = sizes_ == Sizes::kSkip ? kPiece : std::clamp<Index>(k_ / kCheckpoints / 4 * 4, 4, kPiece);
    for (Index first = 0; first < k_; first += piece) {
      const Index depth = std::min(piece, k_ - first);
      const Planes a = decode_lines(a_, rows, first, depth, block.row_units);
      const Planes b = decode_lines(b_, cols, first, depth, block.col_units);
      add_f64_product(a.values, b.values, depth, block.sums.values);
      if (sizes_ == Sizes::kSkip) continue;
      add_f64_product(a.squares, b.squares, depth, block.sums.squares);
      const double share = static_cast<double>(depth) / static_cast<double>(k_);
      for (std::size_t at = 0; at < block.running_squares.size(); ++at)
        block.running_squares[at] += share * block.sums.values[at] * block.sums.values[at];
    }
    return block;
  }

  Lines a_;
  Lines b_;
  MatrixView c_;
  Index k_;
  Epilogue epilogue_;
  Sizes sizes_;
  bool float_scales_;
  double quietest_ = 1;
};

std::span<const Index> piece_of(std::span<const Index> lines, Index first) {
  return lines.subspan(first, std::min(kPiece, std::ssize(lines) - first));
}

}  // namespace

Reference reference_product(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options,
                            Sizes sizes) {
  const ReferenceGemm product(datapath, operands, options, sizes);
  const std::vector<Index> rows = selected_or_all(options.rows, operands.a.rows);
  const std::vector<Index> cols = selected_or_all(options.cols, operands.b.cols);
  const Index width = std::ssize(cols);
  const Index across = (width + kPiece - 1) / kPiece;
  const Index down = (std::ssize(rows) + kPiece - 1) / kPiece;
  Reference result = product.allocate(std::ssize(rows) * width);
  parallel_for(down * across, options.threads, [&](Index task, int /*worker*/) {
    const Index row = task / across * kPiece;
    const Index col = task % across * kPiece;
    product.compute(piece_of(rows, row), piece_of(cols, col), result, row * width + col, width);
  });
  return result;
}

Reference reference_cells(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                          const GemmOptions& options, Sizes sizes) {
  const ReferenceGemm product(datapath, operands, options, sizes);
  Reference result = product.allocate(std::ssize(cells));
  parallel_for(std::ssize(cells), options.threads,
               [&](Index i, int /*worker*/) { product.compute({&cells[i].row, 1}, {&cells[i].col, 1}, result, i, 1); });
  return result;
}

}  // namespace wavemma
