#include "wavemma/validation/fit/rivals.h"

#include <set>
#include <utility>

#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/fit/separation.h"

namespace wavemma {
namespace {

/// An integer step's length shows only when the sum saturates, and a later step takes it back from the limit.
Operation signed_and_saturating(const Instruction& i) {
  Modifiers modifiers;
  const ModifierRule* clamp = i.rule_for(Role::kSaturate);
  if (clamp != nullptr) modifiers.set(clamp->modifier, 1);
  const bool by_mode = saturates(i.mode_rules.fp16_ovfl);
  const Format* format = i.a->width() == 4 ? &kI4 : &kI8;
  return with_formats(make_operation(i, modifiers, {.fp16_ovfl = clamp == nullptr && by_mode}), {format, format});
}

/// For deciding cases: each instruction in each of its captured formats, with no other modifier.
std::vector<Operation> operations_to_ask(const Captures& captures) {
  const auto plain = [](const Operation& op) {
    if (op.a->is_integer()) return signed_and_saturating(*op.instruction);
    return with_formats(make_operation(*op.instruction), {op.a, op.b, op.scale_a, op.scale_b});
  };
  std::set<std::string> seen;
  std::vector<Operation> operations;
  for (const CaptureGroup* capture : captures) {
    const Operation operation = plain(on_hardware(capture->operation));
    if (seen.insert(probe_name(operation)).second) operations.push_back(operation);
  }
  return operations;
}

AlgorithmRange range_of(const StepAlgorithm& algorithm, std::span<const Arithmetic> models,
                        const std::vector<bool>& differs) {
  AlgorithmRange range{.algorithm = algorithm};
  const bool is_chosen = models.front().algorithm.index() == algorithm.index();
  for (const ModelParameter& parameter : parameters_of(algorithm)) {
    std::set<int> values;
    std::set<int> harmless;
    for (std::size_t m = 0; m < models.size(); ++m) {
      if (models[m].algorithm.index() != algorithm.index()) continue;
      values.insert(parameter.get(models[m]));
      if (!differs[m]) harmless.insert(parameter.get(models[m]));
      range.differs = range.differs || differs[m];
    }
    range.parameters.push_back({&parameter, {values.begin(), values.end()}, is_chosen && values != harmless});
  }
  return range;
}

}  // namespace

void describe_rivals(std::span<const Arithmetic> models, const Captures& captures, KindFit& kind) {
  Separation separation = separate(models, operations_to_ask(captures));
  kind.deciding_cases = std::move(separation.cases);
  std::set<std::size_t> seen;
  for (const Arithmetic& model : models) {
    if (seen.insert(model.algorithm.index()).second)
      kind.ranges.push_back(range_of(model.algorithm, models, separation.differs));
  }
}

}  // namespace wavemma
