// The test's output held against rounding alone, by the check that `compare --bound` makes.
#pragma once

#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

struct RoundingResult {
  BoundCheck check;
  ElementMask outside;
};

/// All of the output against the dataflow's inputs, which must be the user's, rounded or not. `type` is taken for the
/// type of the output, and must hold its values.
[[nodiscard]] RoundingResult check_rounding(const GemmTest& test, const Dataflow& flow, const Format& type);

/// Whether the suspects, or the first elements of the sample, already show that this datapath did not give the output.
[[nodiscard]] bool is_plainly_wrong(const GemmTest& test, const Datapath& datapath,
                                    std::span<const Cell> suspects = {});

}  // namespace wavemma::diagnosis
