// Matrices from one number format to another, with counts of what was lost. See docs/quantize.md.
#pragma once

#include <functional>
#include <string>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/matrix.h"
#include "wavemma/support/progress.h"

namespace wavemma {

/// How many entries a conversion changed. The last three are among the first.
struct Losses {
  Index changed = 0;
  Index saturated = 0;
  Index zeroed = 0;      ///< Were not zero, and now are.
  Index not_finite = 0;  ///< Became infinite or NaN.

  /// Counts one entry.
  void add(const Format& format, const Encoded& encoded);
  Losses& operator+=(const Losses& other);
  friend bool operator==(const Losses&, const Losses&) = default;
};

/// `12 values changed, 1 saturated, 0 became zero`.
[[nodiscard]] std::string to_string(const Losses& losses);

/// Calls body(row) for each row, on several threads if there is enough work, and adds up what it returns.
[[nodiscard]] Losses sum_over_rows(Index rows, Index row_length, int threads, const std::function<Losses(Index)>& body,
                                   const Progress& progress = {});

struct Converted {
  Matrix matrix;
  Losses losses;
};

/// Elements, and a scale for each block of them.
struct ScaledMatrix {
  Matrix values;
  Matrix scales;
  Losses losses;  ///< Of rounding each value over its scale.
};

/// Throws Error, naming the place, for a code that is too wide for its format.
void check_code_widths(const MatrixView& matrix);

struct ConvertOptions {
  EncodeOptions rounding{.overflow = Overflow::kSaturate};
  int threads = 0;  ///< 0 for one per CPU.
};

/// Every value, rounded once. An infinity never turns finite: it becomes NaN in a format that has only that. Throws
/// Error, naming the place, for an infinity or NaN that the format cannot stand for.
[[nodiscard]] Converted convert(const MatrixView& source, const Format& format, const ConvertOptions& options = {},
                                const Progress& progress = {});

/// An operand in its instruction's format: the caller's own storage where that will do, and otherwise a copy.
struct OperandMatrix {
  MatrixView borrowed;
  Converted copy;

  [[nodiscard]] MatrixView view() const { return borrowed.present() ? borrowed : copy.matrix.view(); }
};

/// Whether to_operand takes such an array's entries as the operand's codes, and so copies nothing.
[[nodiscard]] bool is_read_as_codes(const Format& type, const Format& format, bool untyped);

/// Reads a user's array as an operand. `untyped` says that it holds raw codes, whatever the operand.
/// - Otherwise an unsigned array is refused for a floating-point operand, except uint8 for E8M0, which holds codes.
/// - uint8 holds codes for sparse indices too.
/// - Other arrays hold values. They are rounded to nearest even, and must lie within the format's range.
/// - xf32 takes f32 words as they are, since the instruction truncates them.
/// - E8M0 scales and sparse indices must be exact, and no scale of an unsigned format may be negative.
/// Throws Error, naming the place, for what breaks these rules, and for an unsigned array as wide as a signed operand.
[[nodiscard]] OperandMatrix to_operand(const MatrixView& source, const Format& format, bool untyped = false,
                                       int threads = 0, const Progress& progress = {});

}  // namespace wavemma
