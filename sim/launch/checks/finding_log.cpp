#include "wavemma/sim/launch/checks/finding_log.h"

#include <algorithm>
#include <tuple>

namespace wavemma::engine {
namespace {

/// The graver one is shown, and of two alike that of the lower workgroup.
void combine(Finding& into, Finding other) {
  const auto rank = [](const Finding& finding) {
    const Dim3 at = finding.position.value_or(LanePosition{}).workgroup;
    return std::tuple(finding.severity != Severity::kError, at.z, at.y, at.x);
  };
  if (rank(other) < rank(into)) std::swap(into, other);
  into.count += other.count;
}

}  // namespace

bool FindingLog::repeats(const Op& op, FindingKind kind, Severity severity) {
  const auto found = findings_.find({&op, kind});
  if (found == findings_.end() || found->second.severity < severity) return false;
  ++found->second.count;
  return true;
}

void FindingLog::add(const Op& op, Finding finding) {
  const auto [entry, is_new] = findings_.try_emplace({&op, finding.kind}, finding);
  if (!is_new) combine(entry->second, std::move(finding));
}

void FindingLog::merge(const FindingLog& other) {
  for (const auto& [key, finding] : other.findings_) add(*key.first, finding);
}

std::vector<Finding> FindingLog::findings(const Program& program) const {
  std::vector<Finding> list;
  std::map<std::pair<std::string, FindingKind>, std::size_t> positions;
  for (auto [key, finding] : findings_) {
    finding.source = program.place_of(*key.first);
    finding.address = key.first->address;
    finding.instruction = key.first->text;
    const std::string origin = program.origin_of(*key.first);
    if (!origin.empty()) finding.message += "; inlined from " + origin;
    const auto [position, is_new] = positions.try_emplace({finding.source + origin, finding.kind}, list.size());
    is_new ? list.push_back(finding) : combine(list[position->second], finding);
  }
  return list;
}

}  // namespace wavemma::engine
