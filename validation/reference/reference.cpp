#include "wavemma/validation/reference/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "wavemma/isa/error.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/sim/parallel.h"
#include "wavemma/validation/reference/error_bound.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma {
namespace {

/// Pieces of this size in M, N and K are decoded at a time, so the operands never exist in f64.
constexpr Index kPiece = 512;

double value_of(const Number& x) {
  if (x.is_nan()) return std::numeric_limits<double>::quiet_NaN();
  const double magnitude = x.is_infinity() ? std::numeric_limits<double>::infinity()
                                           : std::ldexp(static_cast<double>(x.significand), x.unit_exponent());
  return x.negative ? -magnitude : magnitude;
}

/// Alignment goes by nominal exponents, and a subnormal's is above its value.
double nominal_magnitude(const Number& x) {
  return x.is_subnormal() ? std::ldexp(1.0, x.exponent) : std::abs(value_of(x));
}

/// A, or the transpose of B: a line for each row or column of D.
struct Lines {
  MatrixView values;
  MatrixView index;
  MatrixView scales;
  int scale_block = 0;

  /// Calls visit(k, value) for each stored value from `first` to before `end`. `first` is a multiple of four.
  template <class Visit>
  void for_each(Index line, Index first, Index end, Visit visit) const {
    const Index per_value = index.present() ? 2 : 1;
    const Index end_stored = index.present() ? stored_count(end) : end;
    for (Index stored = first / per_value; stored < end_stored; ++stored) {
      const Index k = index.present() ? expanded_k(stored, index.at(line, stored)) : stored;
      if (k >= end) continue;
      const Number value = decode(*values.format, values.at(line, stored));
      visit(k, scales.present() ? multiply(value, decode(*scales.format, scales.at(line, k / scale_block))) : value);
    }
  }
};

/// What the sums of OutputSums are made from: row-major arrays of one shape.
struct Planes {
  std::vector<double> values;
  std::vector<double> magnitudes;
  std::vector<double> unflushed;  ///< The magnitudes without those that the model flushes.

  Planes(Index size, Bounds bounds)
      : values(size), magnitudes(bounds == Bounds::kCompute ? size : 0), unflushed(magnitudes.size()) {}
};

class ReferenceGemm {
 public:
  ReferenceGemm(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options, Bounds bounds)
      : a_{operands.a, {}, operands.scale_a, datapath.operation.instruction->scale_block},
        b_{operands.b.transposed(), {}, operands.scale_b.transposed(), a_.scale_block},
        c_(operands.c),
        k_(options.schedule.swap_operands ? operands.a.cols : operands.b.rows),
        epilogue_(options.epilogue),
        bounds_(bounds),
        bound_(datapath, k_, options) {
    if (changes_signs(datapath.operation)) {
      throw Error(fmt::format("with {} the result is not A B + C, so it has no f64 reference",
                              to_string(datapath.operation.modifiers)));
    }
    if (options.schedule.swap_operands) {
      b_.index = operands.index.transposed();
    } else {
      a_.index = operands.index;
    }
  }

  [[nodiscard]] Reference allocate(Index size) const {
    return {std::vector<double>(size), std::vector<double>(bounds_ == Bounds::kCompute ? size : 0)};
  }

  /// Writes these rows and columns to the result, from entry `first` on with rows `stride` apart.
  void compute(std::span<const Index> rows, std::span<const Index> cols, Reference& result, Index first,
               Index stride) const {
    const Planes sums = multiply_lines(rows, cols);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index j = 0; j < std::ssize(cols); ++j) {
        const OutputSums output = finish(sums, i * std::ssize(cols) + j, {rows[i], cols[j]});
        result.values[first + i * stride + j] = output.exact;
        if (bounds_ == Bounds::kCompute) result.bounds[first + i * stride + j] = bound_(output);
      }
    }
  }

 private:
  [[nodiscard]] Planes decode_lines(const Lines& source, std::span<const Index> lines, Index first, Index depth) const {
    Planes planes(std::ssize(lines) * depth, bounds_);
    for (Index i = 0; i < std::ssize(lines); ++i) {
      source.for_each(lines[i], first, first + depth, [&](Index k, const Number& value) {
        const Index at = i * depth + k - first;
        planes.values[at] += value_of(value);
        if (bounds_ == Bounds::kSkip) return;
        planes.magnitudes[at] += nominal_magnitude(value);
        if (!bound_.flushes(value)) planes.unflushed[at] += nominal_magnitude(value);
      });
    }
    return planes;
  }

  [[nodiscard]] Planes multiply_lines(std::span<const Index> rows, std::span<const Index> cols) const {
    Planes sums(std::ssize(rows) * std::ssize(cols), bounds_);
    for (Index first = 0; first < k_; first += kPiece) {
      const Index depth = std::min(kPiece, k_ - first);
      const Planes a = decode_lines(a_, rows, first, depth);
      const Planes b = decode_lines(b_, cols, first, depth);
      add_f64_product(a.values, b.values, depth, sums.values);
      if (bounds_ == Bounds::kSkip) continue;
      add_f64_product(a.magnitudes, b.magnitudes, depth, sums.magnitudes);
      if (bound_.flushes_anything()) add_f64_product(a.unflushed, b.unflushed, depth, sums.unflushed);
    }
    return sums;
  }

  /// Applies alpha, and adds C.
  [[nodiscard]] OutputSums finish(const Planes& sums, Index at, Cell cell) const {
    const Number c = c_.present() && epilogue_.beta != 0 ? decode(*c_.format, c_.at(cell.row, cell.col)) : Number{};
    const double c_term = value_of(c) * epilogue_.beta * (epilogue_.c_entry == CEntry::kFirst ? epilogue_.alpha : 1);
    OutputSums output{.exact = epilogue_.alpha * sums.values[at] + c_term};
    if (bounds_ == Bounds::kSkip) return output;
    const double alpha = std::abs(epilogue_.alpha);
    output.magnitudes = alpha * sums.magnitudes[at] + std::abs(c_term);
    if (bound_.flushes_anything()) output.flushable = alpha * std::abs(sums.magnitudes[at] - sums.unflushed[at]);
    return output;
  }

  Lines a_;
  Lines b_;
  MatrixView c_;
  Index k_;
  Epilogue epilogue_;
  Bounds bounds_;
  ErrorBound bound_;
};

std::span<const Index> piece_of(std::span<const Index> lines, Index first) {
  return lines.subspan(first, std::min(kPiece, std::ssize(lines) - first));
}

}  // namespace

bool changes_signs(const Operation& operation) {
  const Signs& signs = operation.signs;
  return signs.negate_even_products || signs.negate_odd_products || signs.changes_c();
}

Reference reference_product(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options,
                            Bounds bounds) {
  const ReferenceGemm product(datapath, operands, options, bounds);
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
                          const GemmOptions& options, Bounds bounds) {
  const ReferenceGemm product(datapath, operands, options, bounds);
  Reference result = product.allocate(std::ssize(cells));
  parallel_for(std::ssize(cells), options.threads,
               [&](Index i, int /*worker*/) { product.compute({&cells[i].row, 1}, {&cells[i].col, 1}, result, i, 1); });
  return result;
}

}  // namespace wavemma
