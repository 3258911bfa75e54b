#include "wavemma/isa/lane_features.h"

#include <map>

#include "wavemma/isa/catalog.h"

namespace wavemma {
namespace {

LaneFeatures features_of(const Target& target) {
  using enum InstructionSet;
  const InstructionSet set = target.instruction_set;
  const bool gfx9 = set == kCdna1 || set == kCdna2 || set == kCdna3 || set == kCdna4;
  LaneFeatures features{.permute_lanes = set == kRdna3 ? 32 : 64,
                        .dpp_across_rows = gfx9,
                        .dpp_row_share = set != kCdna1,
                        .dpp_row_xmask = !gfx9,
                        .fp8_saturates_infinity = set == kCdna5};
  for (const Instruction& instruction : instructions_of(target)) {
    if (instruction.a_type == "fp8") features.fp8 = instruction.a;
    if (instruction.a_type == "bf8") features.bf8 = instruction.a;
  }
  return features;
}

}  // namespace

const LaneFeatures& lane_features(const Target& target) {
  static const std::map<InstructionSet, LaneFeatures> all = [] {
    std::map<InstructionSet, LaneFeatures> features;
    for (const Target& each : all_targets()) {
      if (each.representative) features[each.instruction_set] = features_of(each);
    }
    return features;
  }();
  return all.at(target.instruction_set);
}

}  // namespace wavemma
