#include "wavemma/validation/fit/rivals.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/fit/hard_inputs.h"

namespace wavemma {
namespace {

constexpr int kInputs = 12'000;
/// Every model is tried on these; later only the outposts are.
constexpr int kInputsForAll = 256;
/// The models are a sample of those that fit. Each that differs brings more inputs, for those that it stands for.
constexpr int kSpareInputsPerModel = 16;

/// Models that have agreed on every input so far.
struct Camp {
  std::vector<const Arithmetic*> members;
  /// Those with the least and the greatest value of a parameter, which are the first to disagree.
  std::set<const Arithmetic*> outposts;
};

Camp camp_of(std::vector<const Arithmetic*> members) {
  std::map<const ModelParameter*, std::pair<const Arithmetic*, const Arithmetic*>> ends;
  for (const Arithmetic* model : members) {
    for (const ModelParameter& parameter : parameters_of(model->algorithm)) {
      auto& [least, greatest] = ends.try_emplace(&parameter, model, model).first->second;
      if (parameter.get(*model) < parameter.get(*least)) least = model;
      if (parameter.get(*model) > parameter.get(*greatest)) greatest = model;
    }
  }
  Camp camp{.members = std::move(members)};
  for (const auto& [parameter, pair] : ends) camp.outposts.insert({pair.first, pair.second});
  return camp;
}

bool disagree(const auto& models, const Observation& input) {
  if (models.size() < 2) return false;
  const std::optional<Code> first = input.compute(**models.begin());
  return std::any_of(std::next(models.begin()), models.end(),
                     [&](const Arithmetic* model) { return input.compute(*model) != first; });
}

std::vector<Camp> divided(const std::vector<Camp>& camps, const Observation& input) {
  std::vector<Camp> parts;
  for (const Camp& camp : camps) {
    std::map<std::optional<Code>, std::vector<const Arithmetic*>> by_result;
    for (const Arithmetic* model : camp.members) by_result[input.compute(*model)].push_back(model);
    for (auto& [result, members] : by_result) parts.push_back(camp_of(std::move(members)));
  }
  return parts;
}

struct Separation {
  /// For each model, whether an input was found on which it differs from the first.
  std::vector<bool> differs;
  /// Element cases without `d` or `id`, whose results tell apart all that any input did. Empty if none differs.
  std::vector<Case> cases;
};

/// Tries some thousands of hard inputs, spread over the operations. These must be real, and there must be some.
Separation separate(std::span<const Arithmetic> models, std::span<const Operation> operations) {
  std::vector<std::shared_ptr<Datapath>> datapaths;
  for (const Operation& operation : operations) datapaths.push_back(scratch_datapath(operation));
  const auto input = [&](int n) { return hard_input(operations[n % operations.size()], Random{}[n]); };

  std::vector<const Arithmetic*> everyone;
  for (const Arithmetic& model : models) everyone.push_back(&model);
  std::vector camps{camp_of(everyone)};
  std::set<int> chosen;
  for (int n = 0; n < kInputs && camps.size() < models.size(); ++n) {
    const Observation trial(datapaths[n % operations.size()], input(n));
    const auto splits = [&](const Camp& camp) {
      return n < kInputsForAll ? disagree(camp.members, trial) : disagree(camp.outposts, trial);
    };
    if (std::ranges::none_of(camps, splits)) continue;
    camps = divided(camps, trial);
    chosen.insert(n);
  }

  Separation separation{.differs = std::vector(models.size(), true)};
  const Camp& home = *std::ranges::find(camps, models.data(), [](const Camp& camp) { return camp.members.front(); });
  for (const Arithmetic* model : home.members) separation.differs[model - models.data()] = false;
  for (int n = 0; n < kSpareInputsPerModel * (std::ssize(camps) - 1); ++n) chosen.insert(n);
  for (const int n : chosen)
    separation.cases.push_back({.operation = operations[n % operations.size()], .data = ElementCase{input(n)}});
  return separation;
}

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
