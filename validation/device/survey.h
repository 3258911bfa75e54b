// What a cross-check tries when it is left to choose: which modifiers, and which data.
#pragma once

#include <cstdint>
#include <vector>

#include "wavemma/io/case_file.h"

namespace wavemma {

enum class Survey {
  kQuick,  ///< Without modifiers, and with as many at once as LLVM can express.
  kFull,   ///< Also each bit of each modifier, every format and lane pattern, and each MODE field with a known effect.
};

/// No two are the same. In a full survey, some may have a probe_obstacle.
[[nodiscard]] std::vector<Operation> survey_of(const Instruction& row, Survey survey);

/// `count` cases each of the random and the edges pattern, and one of the layout pattern where that applies. Bits that
/// the instruction should not read are random. The cases have no `d`.
[[nodiscard]] std::vector<Case> survey_cases(const Operation& operation, int count, std::uint64_t seed);

}  // namespace wavemma
