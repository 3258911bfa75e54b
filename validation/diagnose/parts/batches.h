// An output with a wrong batch: which others are wrong, and whether the fault lies between the batches.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "wavemma/validation/diagnose/batched_test.h"

namespace wavemma::diagnosis {

/// How one matrix is judged.
struct MatrixJudge {
  /// Nothing unless it is right. This seeks no cause.
  std::function<std::optional<Diagnosis>(GemmTest&)> accept;
  std::function<Diagnosis(GemmTest&)> diagnose;
};

/// `batch 1`, or `batches 1-3`.
[[nodiscard]] std::string batches_text(std::span<const Index> batches);

/// `first` is the diagnosis of the first wrong batch alone, and names that batch.
[[nodiscard]] Diagnosis diagnose_wrong_batches(const BatchedTest& batches, Diagnosis first, const MatrixJudge& judge);

}  // namespace wavemma::diagnosis
