// Findings, one for each kind and place in the kernel.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "wavemma/sim/launch/program/program.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma::engine {

class FindingLog {
 public:
  /// Counts a repeat, if the instruction already has a finding of this kind. Workgroups must come in ascending order.
  [[nodiscard]] bool repeats(const Op& op, FindingKind kind, Severity severity);
  void add(const Op& op, Finding finding);
  void merge(const FindingLog& other);

  /// In the order of the code. Instructions that share a source line count as one.
  [[nodiscard]] std::vector<Finding> findings(const Program& program) const;

 private:
  std::map<std::pair<const Op*, FindingKind>, Finding> findings_;
};

}  // namespace wavemma::engine
