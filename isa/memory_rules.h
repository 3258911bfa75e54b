// How a target's LDS and buffer resources differ from others'.
#pragma once

#include "wavemma/isa/target.h"

namespace wavemma {

struct MemoryRules {
  int lds_bytes = 64 << 10;  ///< The most that a workgroup may have.
  /// A buffer resource has a 57-bit address and a 45-bit size in bytes, rather than 48 bits and 32.
  bool wide_resources = false;
  /// Bits 29:28 of a resource's last word choose its range check.
  bool selects_range_check = false;
};

[[nodiscard]] constexpr MemoryRules memory_rules_of(const Target& target) {
  switch (target.instruction_set) {
    case InstructionSet::kCdna4:
      return {.lds_bytes = 160 << 10};
    case InstructionSet::kCdna5:
      return {.lds_bytes = 320 << 10, .wide_resources = true};
    case InstructionSet::kRdna3:
    case InstructionSet::kRdna4:
      return {.selects_range_check = true};
    default:
      return {};
  }
}

}  // namespace wavemma
