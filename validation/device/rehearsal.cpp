#include "wavemma/validation/device/rehearsal.h"

#include <fmt/core.h>

#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/device/capture.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

/// Any finding is a failure.
Launcher engine_launcher(const KernelModule& module) {
  return [&module](const std::string& kernel, const Dim3& grid, const Dim3& block,
                   const std::vector<KernelArgument>& arguments) {
    const LaunchReport report = module.kernel(kernel).launch({.grid = grid, .block = block, .threads = 1}, arguments);
    if (!report.findings.empty()) throw Error(to_string(report.findings.front()));
  };
}

void rehearse_probe(const Launcher& launcher, const Operation& operation, int count) {
  CaseRunner model;
  for (const Case& captured : capture(probe_runner(launcher), survey_cases(operation, count, 0))) {
    const Verdict verdict = verify_case(model, captured);
    if (verdict.mismatches.empty()) continue;
    throw Error(
        describe(*operation.instruction, verdict.mismatches.front(), "the code object gave", "the instruction gives"));
  }
}

void rehearse_gemm(const Launcher& launcher, const Target& target, const std::string& name) {
  const Comparison comparison = cross_check_gemm(launcher, target, name, 0);
  if (!comparison.matches())
    throw Error(fmt::format("{} of {} outputs are not gemm's", comparison.differences.count, comparison.elements));
}

std::vector<std::string> rehearse_object(const ProbeObject& object, const Target& target, int count) {
  const KernelModule module(CompiledCode{.machine_code = object.bytes}, "the probes", &target);
  const Launcher launcher = engine_launcher(module);
  std::vector<std::string> faults;
  const auto attempt = [&](const std::string& kernel, const auto& run) {
    try {
      run();
    } catch (const Error& error) {
      faults.push_back(fmt::format("{}: {}", kernel, error.what()));
    }
  };
  for (const Operation& probe : object.probes)
    attempt(probe_name(probe), [&] { rehearse_probe(launcher, probe, count); });
  if (!object.gemm.empty()) attempt(object.gemm, [&] { rehearse_gemm(launcher, target, object.gemm); });
  return faults;
}

}  // namespace

std::vector<std::string> rehearse(const ProbeSet& set, int count) {
  std::vector<std::vector<std::string>> by_object(set.objects.size());
  parallel_for(std::ssize(set.objects), 0, [&](Index number, int /*worker*/) {
    by_object[number] = rehearse_object(set.objects[number], *set.target, count);
  });
  std::vector<std::string> faults;
  for (const std::vector<std::string>& more : by_object) faults.insert(faults.end(), more.begin(), more.end());
  return faults;
}

}  // namespace wavemma
