// The search for hypotheses of the sample, from the simplest to the most unlikely.
#pragma once

#include <functional>
#include <vector>

#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

/// What a kernel computed, and how it added that up.
struct Hypothesis {
  Dataflow flow;
  Summation summation;
  bool exact = false;  ///< As far as it has been checked.
  double noise = 0;    ///< As GemmTest::noise, which it may exceed.
  /// The summation ends in a rounding that is no part of the mistake, so it is never exact.
  bool rounded_again = false;
};

/// The best first; none if nothing fits. Unless `seek_bits`, none is exact. `try_unlikely` is asked before the pairs
/// and the widest searches, which take most of the time.
[[nodiscard]] std::vector<Hypothesis> find_hypotheses(const GemmTest& test, bool seek_bits,
                                                      const std::function<bool()>& try_unlikely);

/// Those with one mistake, listed or in the weights of the sum, that give the bits of a block. This is quick.
[[nodiscard]] std::vector<Hypothesis> find_exact_mistakes(const GemmTest& test);

}  // namespace wavemma::diagnosis
