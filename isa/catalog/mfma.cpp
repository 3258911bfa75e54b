#include "wavemma/isa/catalog/mfma.h"

#include <bit>

#include "wavemma/isa/operation.h"

namespace wavemma::catalog::mfma {
namespace {

using enum Modifier;

constexpr int kLargestCapturedCbsz = 4;
constexpr std::string_view kNotCaptured = "no capture shows what 5 to 7 do";

int log2_of_blocks(const Instruction& i) { return std::countr_zero(static_cast<unsigned>(i.blocks)); }

}  // namespace

ModifierRules defined_controls(const Instruction& i) {
  return {{.modifier = kCbsz,
           .role = Role::kBroadcastSize,
           .legal = log2_of_blocks(i),
           .limit = "2^cbsz may not exceed the number of blocks"},
          {.modifier = kAbid,
           .role = Role::kBroadcastBlock,
           .legal = i.blocks - 1,
           .limit = "abid must name one of the blocks"},
          {.modifier = kBlgp, .role = Role::kLanePattern, .legal = 7}};
}

ModifierRules captured_controls(const Instruction& i) {
  return {{.modifier = kCbsz,
           .role = Role::kBroadcastSize,
           .legal = log2_of_blocks(i),
           .undefined = kLargestCapturedCbsz,
           .limit = kNotCaptured},
          {.modifier = kAbid, .role = Role::kBroadcastBlock, .legal = i.blocks - 1, .undefined = 15},
          {.modifier = kBlgp, .role = Role::kLanePattern, .legal = 7}};
}

ModifierRules ignored_controls(const Instruction& /*instruction*/) {
  return {{.modifier = kCbsz, .undefined = kLargestCapturedCbsz, .limit = kNotCaptured},
          {.modifier = kAbid, .undefined = 15},
          {.modifier = kBlgp, .undefined = 7}};
}

ModifierRules unknown_controls(const Instruction& /*instruction*/) {
  constexpr std::string_view kUnknown = "its effect on this instruction is unknown";
  return {{.modifier = kCbsz, .limit = kUnknown},
          {.modifier = kAbid, .limit = kUnknown},
          {.modifier = kBlgp, .limit = kUnknown}};
}

ModifierRules index_sets(const Instruction& /*instruction*/) {
  return {{.modifier = kCbsz, .role = Role::kIndexSetOff, .legal = 7},
          {.modifier = kAbid, .role = Role::kIndexSet, .legal = 15}};
}

constexpr Doubt kPartialBroadcast{
    .applies = [](const Operation& op) { return op.broadcasts_in_part(); },
    .reason = "AMD's sources disagree on a broadcast to only some blocks; this follows its calculator, as MI300X does",
    .of_layout = true};

}  // namespace wavemma::catalog::mfma
