// What surrounds an operation of the vector ALU: its operands' modifiers, MODE and EXEC.
#pragma once

#include "wavemma/sim/launch/instructions/lane_function.h"

namespace wavemma::engine {

/// One application of a LaneFunction. A packed or a dual instruction has two.
struct LaneStep {
  const LaneFunction* function = nullptr;
  Word immediate = 0;
  bool clamp = false;
  float scale = 1;  ///< The output modifier.
};

/// Its sources start at s[0], and its result is d[0]. d[1] takes a carry, or a second copy of a mask.
void run_step(Wave& wave, const Args& args, const LaneStep& step);
/// The second has s[3] on and d[1]. Both read before either writes.
void run_steps(Wave& wave, const Args& args, const LaneStep& first, const LaneStep& second);

void bind_lane_function(Decoding& in, const LaneFunction& function);
/// The two halves of a VOPD instruction.
void bind_dual(Decoding& first, Decoding& second);

/// The part of a register that an SDWA modifier such as `src0_sel` selects.
void read_selection(Statement& statement, std::string_view modifier, Arg& arg);

/// Writes the active lanes of a vector result, or its part of them. 64 bits are laid out as in LaneData.
void write_lanes(Wave& wave, const Arg& result, const Word* values, LaneMask active);

}  // namespace wavemma::engine
