#include "wavemma/validation/fit/separation.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/validation/fit/hard_inputs.h"
#include "wavemma/validation/fit/observation.h"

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

}  // namespace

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

}  // namespace wavemma
