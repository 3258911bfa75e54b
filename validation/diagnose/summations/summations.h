// Other ways to add up the same products, in the order in which a SummationTester tries them.
#pragma once

#include <functional>

#include "wavemma/validation/diagnose/replay.h"

namespace wavemma::diagnosis {

/// Says whether to go on.
using SummationVisitor = std::function<bool(const Summation&)>;

enum class Scope {
  /// For a dataflow with mistakes: what kernels usually do. Output that went through the host's arithmetic, or was
  /// rounded again, is left to count as not exact. Not so for a 16-bit accumulator, whose tolerance may hide a mistake
  /// that only the bits of a wider sum reveal.
  kUsual,
  kAll,
};

/// The likeliest first, starting with `first` itself. Some may be ones that the instruction cannot follow.
void for_each_summation(const GemmTest& test, const Summation& first, Scope scope, const SummationVisitor& visit);

/// Splits of K are many, so they are tried only where the output looks as if it might come from them.
struct Nearness {
  SummationVisitor instruction = [](const Summation&) { return true; };  ///< With any split.
  SummationVisitor split = [](const Summation&) { return true; };        ///< With any order of k.
};

/// Those of right kernels that differ from the user's only in the open choices, the likeliest first.
void for_each_open_summation(const GemmTest& test, const OpenChoices& open, const Nearness& is_near,
                             const SummationVisitor& visit);

/// Those of a host: one rounding of an f64 sum, and a chain of fused multiply-adds.
void for_each_host_summation(const GemmTest& test, const Summation& first, const SummationVisitor& visit);

/// Those that keep the running sum in this 16-bit format. If the output is coarser still, they round to that at the
/// end.
void for_each_short_summation(const GemmTest& test, const Dataflow& flow, const Format& format,
                              const SummationVisitor& visit);

/// Whether so many parts of K would be those of a split, and not the turns of a K loop.
[[nodiscard]] bool may_be_split_k(const GemmTest& test, Index parts);

/// The cause for an output that was summed more precisely than the instruction's 16-bit accumulator allows.
[[nodiscard]] PossibleCause wide_sum_cause(const GemmTest& test);
/// The cause for an output that went through a narrower format than its own.
[[nodiscard]] PossibleCause narrowed_output_cause(const GemmTest& test, const Format& format);

}  // namespace wavemma::diagnosis
