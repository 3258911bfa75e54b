// Right and wrong outputs, for the benchmark of diagnose.
#pragma once

#include <vector>

#include "problem.h"
#include "wavemma/validation/diagnose/diagnose.h"

namespace wavemma::bench {

struct Output {
  const char* name;
  Matrix d;
  DiagnosisVerdict verdict;
};

[[nodiscard]] std::vector<Output> outputs_to_diagnose(const Datapath& datapath, const GemmData& problem);

}  // namespace wavemma::bench
