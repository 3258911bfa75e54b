#include "wavemma/validation/device/possible_causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "wavemma/sim/launch/program/program.h"

namespace wavemma {
namespace {

using Names = std::set<std::string_view>;

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// The instructions whose results depend on how a GPU schedules waves.
struct TimingDependent {
  Names float_atomics;
  Names ordered_atomics;
  Names clocks;
};

TimingDependent timing_dependent_instructions(const Kernel& kernel) {
  TimingDependent found;
  for (const engine::Op& op : kernel.program().ops) {
    const std::string_view mnemonic = std::string_view(op.text).substr(0, op.text.find(' '));
    const bool is_atomic = mnemonic.starts_with("ds_") || mentions_any(mnemonic, {"_atomic_"});
    if (is_atomic && mentions_any(mnemonic, {"_add_f", "_add_rtn_f", "_pk_add_"})) {
      found.float_atomics.insert(mnemonic);
    } else if (is_atomic && (mentions_any(mnemonic, {"swap", "_cmpst", "_rtn_", "ds_append", "ds_consume"}) ||
                             mentions_any(op.text, {" glc", " sc0", "_RETURN"}))) {
      found.ordered_atomics.insert(mnemonic);
    } else if (mnemonic.starts_with("s_") && mentions_any(op.text, {"memtime", "memrealtime", "shader_cycles",
                                                                    "SHADER_CYCLES", "REALTIME", "HW_ID"})) {
      found.clocks.insert(mnemonic);
    }
  }
  return found;
}

}  // namespace

std::vector<PossibleCause> possible_causes(const Kernel& kernel, const LaunchOptions& options,
                                           const LaunchReport& report, std::span<const BufferComparison> buffers) {
  Index different = 0;
  Index nans = 0;
  for (const BufferComparison& buffer : buffers) {
    different += buffer.different;
    nans += buffer.different_nans;
  }
  std::vector<PossibleCause> causes;
  if (different == 0) return causes;
  const auto add = [&](std::string_view name, std::string_view explanation, const auto& culprits) {
    if (!culprits.empty()) causes.push_back({name, fmt::format("{}: {}", explanation, fmt::join(culprits, ", "))});
  };

  Names races;
  Names undefined;
  for (const Finding& finding : report.findings) {
    using enum FindingKind;
    // Both sides start with the same bytes in every buffer, and read zeros through an empty descriptor.
    if (finding.kind == kUnwrittenOutput || finding.kind == kUninitializedRead || finding.kind == kUnboundBuffer)
      continue;
    const bool is_race = finding.kind == kLdsRace || finding.kind == kGlobalRace || finding.kind == kMissingWait;
    (is_race ? races : undefined).insert(name_of(finding.kind));
  }
  add("race", "the result depends on timing", races);
  add("undefined-behaviour", "the kernel does what has no defined result", undefined);

  const TimingDependent timing = timing_dependent_instructions(kernel);
  add("float-atomics", "a sum's rounding depends on the order in which waves arrive", timing.float_atomics);
  add("atomic-order", "what an atomic returns or leaves depends on the order of the waves", timing.ordered_atomics);
  add("clock", "the kernel reads a clock or where it runs", timing.clocks);
  add("approximate", "the model's last bits are not a GPU's", report.approximate);

  if (const std::optional<Evidence>& evidence = report.evidence; evidence) {
    const bool is_assumed = std::min(evidence->arithmetic, evidence->layout) == Grade::kAssumed;
    Names instructions;
    for (const MatrixInstructionCount& entry : report.matrix_instructions) instructions.insert(entry.instruction);
    if (is_assumed || evidence->arithmetic == Grade::kPublished) {
      add(is_assumed ? "assumed-arithmetic" : "unmeasured-arithmetic",
          fmt::format("the arithmetic is {} and the layout {}, so check these by themselves",
                      name_of(evidence->arithmetic), name_of(evidence->layout)),
          instructions);
    }
  }
  if (nans > 0)
    causes.push_back({"nan-bits", fmt::format("{} of the {} differences are between two NaNs", nans, different)});
  if (!options.check_races) causes.push_back({"unchecked-races", "the model did not look for races"});
  return causes;
}

}  // namespace wavemma
