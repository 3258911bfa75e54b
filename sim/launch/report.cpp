#include "wavemma/sim/launch/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace wavemma {

std::string_view name_of(FindingKind kind) {
  constexpr std::array kNames{"out-of-bounds",
                              "read-only-write",
                              "misaligned-atomic",
                              "partial-barrier",
                              "partial-matrix-instruction",
                              "lds-race",
                              "global-race",
                              "missing-wait",
                              "unwritten-lds",
                              "uninitialized-read",
                              "unbound-buffer",
                              "unequal-copies",
                              "unwritten-output",
                              "trap",
                              "deadlock",
                              "time-limit"};
  static_assert(kNames.size() == static_cast<std::size_t>(FindingKind::kTimeLimit) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view name_of(InstructionClass category) {
  constexpr std::array kNames{"matrix", "vector-alu", "scalar-alu", "vector-memory", "scalar-memory",
                              "lds",    "branch",     "barrier",    "wait",          "other"};
  static_assert(kNames.size() == kInstructionClasses);
  return kNames[static_cast<std::size_t>(category)];
}

std::string_view name_of(Severity severity) { return severity == Severity::kError ? "error" : "warning"; }

std::string to_string(const Finding& finding) {
  std::string text = finding.source.empty() ? "" : finding.source + ": ";
  text += fmt::format("{}: {}: ", name_of(finding.severity), name_of(finding.kind));
  if (const std::optional<LanePosition>& at = finding.position) {
    text += fmt::format("workgroup ({}, {}, {}), wave {}, lane {}: ", at->workgroup.x, at->workgroup.y, at->workgroup.z,
                        at->wave, at->lane);
  }
  text += finding.message;
  return finding.count > 1 ? fmt::format("{} ({} times)", text, finding.count) : text;
}

bool LaunchReport::has_errors() const {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
}

std::int64_t LaunchReport::matrix_count() const {
  std::int64_t total = 0;
  for (const MatrixInstructionCount& entry : matrix_instructions) total += entry.count;
  return total;
}

std::optional<std::int64_t> LaunchReport::matrix_cycles() const {
  std::int64_t total = 0;
  for (const MatrixInstructionCount& entry : matrix_instructions) {
    if (!entry.cycles) return std::nullopt;
    total += *entry.cycles;
  }
  return total;
}

}  // namespace wavemma
