#include "wavemma/validation/device/cross_check.h"

#include <algorithm>
#include <utility>

#include "wavemma/validation/device/capture.h"
#include "wavemma/validation/device/probe.h"

namespace wavemma {

ProbeOutcome cross_check(Gpu& gpu, const ProbeSet& probes, std::vector<Case> cases, const Arithmetic* model) {
  const ProbeRunner run_probe = [&](const Operation& operation, std::span<const WaveOperands> waves) {
    const int lanes = operation.instruction->wave;
    const std::vector<std::uint32_t> in = probe_input(operation, waves);
    std::vector<std::uint32_t> out(waves.size() * lanes * operation.register_count(Operand::kD));
    std::ranges::fill(std::as_writable_bytes(std::span(out)), kUnwrittenByte);
    gpu.launch(probes.object_with(operation).bytes, probe_name(operation), {std::ssize(waves)}, {lanes},
               {input_buffer(in), output_buffer(out)});
    return probe_results(operation, out);
  };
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
