// Batches that are right products, but are read from or written to the wrong part of an array.
#pragma once

#include <optional>
#include <span>

#include "wavemma/validation/diagnose/parts/batches.h"

namespace wavemma::diagnosis {

/// Each wrong batch is right for the same operands of some other batch.
[[nodiscard]] std::optional<Cause> borrowed_operands(const BatchedTest& batches, std::span<const Index> wrong,
                                                     const MatrixJudge& judge);

/// All batches but the first are wrong, and are right if one array has another batch stride. Those that it takes beyond
/// the array's end may hold anything.
[[nodiscard]] std::optional<Cause> wrong_batch_stride(const BatchedTest& batches, std::span<const Index> wrong,
                                                      const MatrixJudge& judge);

}  // namespace wavemma::diagnosis
