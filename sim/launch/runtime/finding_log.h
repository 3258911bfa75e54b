// Findings, one for each kind and place in the kernel.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "wavemma/sim/launch/builtin.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma {

class FindingLog {
 public:
  /// Workgroups must come in ascending order.
  void enter(const Dim3& workgroup) { workgroup_ = workgroup; }

  /// `message` is called only for the first finding of its kind at the site.
  void add(FindingKind kind, Severity severity, const LaneCall& call, const auto& message) {
    const auto [entry, is_new] = findings_.try_emplace({call.wave.site, kind});
    if (is_new) {
      entry->second = {kind, severity, message(), LanePosition{workgroup_, call.wave.wave_index, call.lane},
                       call.wave.site->source};
    } else {
      ++entry->second.count;
      entry->second.severity = std::max(entry->second.severity, severity);
    }
  }

  void merge(const FindingLog& other);
  /// In the order of the code. Sites that share a source line count as one.
  [[nodiscard]] std::vector<Finding> findings() const;

 private:
  Dim3 workgroup_;
  std::map<std::pair<const CallSite*, FindingKind>, Finding> findings_;
};

}  // namespace wavemma
