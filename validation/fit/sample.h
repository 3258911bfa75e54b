// The outputs of one kind's captures that the search works on. The captures themselves may not fit in memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wavemma/validation/fit/captures.h"
#include "wavemma/validation/fit/observation.h"

namespace wavemma {

/// Some groups of one store.
using Captures = std::vector<const CaptureGroup*>;

[[nodiscard]] std::int64_t count_cases(const Captures& captures);

class Sample {
 public:
  /// So many cases are in memory at once, to draw the sample from or to join it.
  static constexpr std::int64_t kMostHeld = 480;

  /// Takes the outputs of evenly spaced cases in turns, so that a short case is wholly in it.
  Sample(const CaptureStore& store, const Captures& captures);

  void add(const Case& recorded, const Element& output) { observations_.push_back(observe(recorded, output)); }
  /// Tries the models on an output of each case that was passed over, and adds those that refute one. False if none
  /// does.
  bool add_refutations(std::vector<Arithmetic> models);

  [[nodiscard]] std::span<const Observation> observations() const { return observations_; }

 private:
  /// The evenly spaced cases if `chosen`, and otherwise the rest.
  void for_each_case(bool chosen, const std::function<void(const Case&)>& visit) const;
  [[nodiscard]] Observation observe(const Case& recorded, const Element& output);

  const CaptureStore& store_;
  Captures groups_;
  std::int64_t cases_;
  std::map<std::string, std::shared_ptr<Datapath>> datapaths_;
  std::vector<Observation> observations_;
};

}  // namespace wavemma
