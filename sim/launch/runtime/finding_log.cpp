#include "wavemma/sim/launch/runtime/finding_log.h"

#include <algorithm>
#include <tuple>

namespace wavemma {
namespace {

void combine(Finding& into, Finding other) {
  const auto workgroup = [](const Finding& finding) {
    const Dim3& at = finding.position->workgroup;
    return std::tuple(at.z, at.y, at.x);
  };
  if (workgroup(other) < workgroup(into)) std::swap(into, other);
  into.count += other.count;
  into.severity = std::max(into.severity, other.severity);
}

}  // namespace

void FindingLog::merge(const FindingLog& other) {
  for (const auto& [key, finding] : other.findings_) {
    if (const auto [entry, is_new] = findings_.emplace(key, finding); !is_new) combine(entry->second, finding);
  }
}

std::vector<Finding> FindingLog::findings() const {
  std::vector<Finding> list;
  for (const auto& entry : findings_) {
    const Finding& finding = entry.second;
    const auto same = std::ranges::find_if(list, [&](const Finding& earlier) {
      return earlier.kind == finding.kind && !finding.source.empty() && earlier.source == finding.source;
    });
    same == list.end() ? list.push_back(finding) : combine(*same, finding);
  }
  return list;
}

}  // namespace wavemma
