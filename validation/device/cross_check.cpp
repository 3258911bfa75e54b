#include "wavemma/validation/device/cross_check.h"

#include <algorithm>
#include <utility>

#include "wavemma/validation/device/capture.h"

namespace wavemma {

ProbeOutcome cross_check(Gpu& gpu, const ProbeSet& probes, std::vector<Case> cases, const Arithmetic* model) {
  if (cases.empty()) return {};
  const ProbeRunner run_probe = probe_runner(gpu.launcher(probes.object_with(cases.front().operation).bytes));
  CaseRunner runner(model);
  const auto judge = [&](Case captured) {
    captured.source = std::string(kDeviceSourcePrefix) + to_string(gpu.info());
    Verdict verdict = verify_case(runner, captured);
    return JudgedCase{std::move(captured), std::move(verdict)};
  };

  ProbeOutcome outcome;
  for (Case& captured : capture(run_probe, std::move(cases))) outcome.cases.push_back(judge(std::move(captured)));
  const auto first = std::ranges::find_if(outcome.cases, &JudgedCase::differs);
  if (first == outcome.cases.end()) return outcome;
  if (std::optional<Case> smaller = shrink(run_probe, runner, first->captured)) outcome.shrunk = judge(*smaller);
  return outcome;
}

}  // namespace wavemma
