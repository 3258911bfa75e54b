// What explains some of the wrong elements without a replay.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/validation/diagnose/gemm_test.h"
#include "wavemma/validation/diagnose/parts/region.h"
#include "wavemma/validation/diagnose/structure/structure.h"

namespace wavemma::diagnosis {

struct Finding {
  std::vector<PossibleCause> causes;
  Region covered;  ///< The wrong elements that these explain.
  bool exact = false;
  bool names_its_place = false;
};

// unwritten.cpp

/// Whole blocks that hold one value, or C, beside elements that were written.
[[nodiscard]] std::optional<Finding> find_filled(const GemmTest& test, const Region& wrong);
/// Whole tiles whose values have nothing to do with the right ones, beside tiles that are right. Values that a product
/// could have get only a remark.
[[nodiscard]] Structure find_leftovers(const GemmTest& test, const Matrix& right, const Region& wrong);

// lookup.cpp

/// Wrong rows, columns and tiles that are right ones from elsewhere. `got` and `right` may be batches, stacked; `test`
/// is that of one. Those must then be out of their batch.
[[nodiscard]] std::optional<Finding> find_misplaced(const GemmTest& test, const MatrixView& got,
                                                    const MatrixView& right, const Region& wrong);
/// Tiles whose errors are the output's values elsewhere.
[[nodiscard]] std::optional<Finding> find_carried(const GemmTest& test, const MatrixView& got, const MatrixView& right,
                                                  const Region& wrong);

}  // namespace wavemma::diagnosis
