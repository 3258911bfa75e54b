#include "wavemma/validation/fit/sample.h"

#include <algorithm>
#include <utility>

#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

/// A virtual instruction's outputs are slow to compute one by one, so they are taken only if there are no others.
Captures worth_sampling(const Captures& captures) {
  Captures real = captures;
  std::erase_if(real, [](const CaptureGroup* group) { return group->operation.instruction->is_virtual(); });
  return real.empty() ? captures : real;
}

}  // namespace

std::int64_t count_cases(const Captures& captures) {
  std::int64_t count = 0;
  for (const CaptureGroup* group : captures) count += group->cases.size;
  return count;
}

Sample::Sample(const CaptureStore& store, const Captures& captures)
    : store_(store), groups_(worth_sampling(captures)), cases_(count_cases(groups_)) {
  constexpr std::int64_t kMostProducts = 1 << 20;
  constexpr std::int64_t kLeastCharge = 64;
  std::vector<std::pair<Case, std::vector<Element>>> waiting;
  for_each_case(/*chosen=*/true,
                [&](const Case& recorded) { waiting.emplace_back(recorded, recorded_outputs(recorded)); });
  for (std::int64_t products = 0; products < kMostProducts;) {
    std::erase_if(waiting, [](const auto& entry) { return entry.second.empty(); });
    if (waiting.empty()) break;
    for (auto& [recorded, left] : waiting) {
      std::swap(left[Random{}[std::ssize(observations_)].between(0, std::ssize(left) - 1)], left.back());
      add(recorded, left.back());
      left.pop_back();
      products += std::max<std::int64_t>(observations_.back().datapath().products(), kLeastCharge);
    }
  }
}

bool Sample::add_refutations(std::vector<Arithmetic> models) {
  if (cases_ <= kMostHeld) return false;
  const std::size_t before = observations_.size();
  Index number = 0;
  for_each_case(/*chosen=*/false, [&](const Case& recorded) {
    const std::vector<Element> outputs = recorded_outputs(recorded);
    if (outputs.empty()) return;
    Observation seen = observe(recorded, outputs[Random{}[number++].between(0, std::ssize(outputs) - 1)]);
    if (std::erase_if(models, [&](const Arithmetic& model) { return seen.distance(model) != 0; }) > 0)
      observations_.push_back(std::move(seen));
  });
  return observations_.size() > before;
}

void Sample::for_each_case(bool chosen, const std::function<void(const Case&)>& visit) const {
  for (const CaptureGroup* group : groups_) {
    std::int64_t number = 0;
    store_.for_each(*group, [&](const Capture& capture) {
      if ((number++ * kMostHeld % cases_ < kMostHeld) == chosen) visit(capture.recorded);
    });
  }
}

Observation Sample::observe(const Case& recorded, const Element& output) {
  std::shared_ptr<Datapath>& datapath = datapaths_[operation_key(recorded.operation)];
  if (datapath == nullptr) datapath = scratch_datapath(recorded.operation);
  return {datapath, recorded, output};
}

}  // namespace wavemma
