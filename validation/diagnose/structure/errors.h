// The errors of a block of the output, line by line, and whether a model of them leaves only rounding.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/structure/structure.h"

namespace wavemma::diagnosis {

using Vector = std::vector<double>;

[[nodiscard]] double dot(std::span<const double> a, std::span<const double> b);
/// to += factor * term.
void add_multiple(Vector& to, double factor, std::span<const double> term);

/// One row or column of a block. C's term is taken off `got` and `right`.
struct ErrorLine {
  Index number = 0;
  Vector got;
  Vector right;
  Vector error;
  Vector tolerance;
  double noise = 0;  ///< The root mean square of what rounding does.
};

/// Gives what a model leaves of a line's errors.
using LineModel = std::function<Vector(const ErrorLine&)>;

class Errors {
 public:
  /// Keeps references to the estimator, which has the user's dataflow, and to the model's D.
  Errors(Estimator& estimator, const Matrix& right, Grid grid)
      : estimator_(estimator), right_(right), decoder_(right.format()), grid_(std::move(grid)) {}

  [[nodiscard]] Estimator& estimator() const { return estimator_; }
  [[nodiscard]] const GemmTest& test() const { return estimator_.test(); }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] Index count(int side) const { return std::ssize(grid_.lines(side)); }
  /// Whether the block lacks some of this side's lines.
  [[nodiscard]] bool is_part(int side) const { return count(side) < (side == kSideA ? right_.rows() : right_.cols()); }
  /// At most so many lines of this side, and of the other.
  [[nodiscard]] Errors sampled(int side, Index lines, Index others) const;

  [[nodiscard]] ErrorLine line(int side, Index x) const;
  /// Whether the model, with so many unknowns in each line, leaves only rounding of errors that are far larger.
  /// `more_noise` is rounding of its own, relative to the sums.
  [[nodiscard]] bool fit(int side, Index unknowns, const LineModel& model, double more_noise = 0) const;

 private:
  Estimator& estimator_;
  const Matrix& right_;
  Decoder decoder_;
  Grid grid_;
};

/// A line needs this many elements beyond its unknowns, or anything would fit.
inline constexpr Index kSpareElements = 8;

/// Orthonormal vectors.
class Basis {
 public:
  /// Adds what the vector has outside the basis, if that is more than the rounding of f64.
  void add(Vector vector);
  [[nodiscard]] Vector without_projection(Vector vector) const;
  [[nodiscard]] std::span<const Vector> vectors() const { return vectors_; }

 private:
  std::vector<Vector> vectors_;
};

/// The lines of this side that are combinations of the other side's values, with those k added up that share a
/// `group_of`, which is below `groups` or else negative.
[[nodiscard]] Basis span_of_values(const Errors& errors, int side, Index groups,
                                   const std::function<Index(Index)>& group_of);
/// Whether each line's `part` lies in that span, to within rounding.
[[nodiscard]] bool is_combination(const Errors& errors, int side, Vector ErrorLine::* part, Index groups,
                                  const std::function<Index(Index)>& group_of, double more_noise = 0);

// The models.

/// A term for all elements, or for each line: line_terms.cpp.
[[nodiscard]] std::optional<PossibleCause> fit_added_term(const Errors& errors);
/// A factor for each row, each column, or both: line_terms.cpp.
[[nodiscard]] std::optional<PossibleCause> fit_line_factors(const Errors& errors);
/// All of a quantised operand's values are off by the same number of steps: zero_points.cpp.
[[nodiscard]] std::optional<PossibleCause> fit_zero_point(const Errors& errors);
/// Each group of an operand's values is shifted by an amount of its own: zero_points.cpp.
[[nodiscard]] std::optional<PossibleCause> fit_group_shifts(const Errors& errors);
/// Blocks of an MX operand were quantised with other scales: scale_rounding.cpp.
[[nodiscard]] std::optional<PossibleCause> fit_scale_rounding(const Errors& errors);
/// One operand has other values, in one K tile or in all: spans.cpp.
[[nodiscard]] Structure fit_foreign_values(const Errors& errors);
/// The errors are a sum of a few products of a column and a row: spans.cpp.
[[nodiscard]] Structure fit_low_rank(const Errors& errors);

}  // namespace wavemma::diagnosis
