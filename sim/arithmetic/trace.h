// What the steps record for those who ask: every place where a value may change.
//
// Nothing else loses anything, so a step's result is its accumulator, plus its products, plus these changes.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/isa/formats/number.h"

namespace wavemma {

/// Products first, first + stride, ... below end, and perhaps the accumulator.
struct Group {
  int first = 0;
  int end = 0;
  int stride = 1;
  bool accumulator = false;
};

inline constexpr Group kAccumulator{.accumulator = true};
[[nodiscard]] constexpr Group only_product(int p) { return {p, p + 1}; }

/// What a step does to a value.
enum class Action {
  kCutTowardZero,
  kCutDown,
  kComplement,  ///< Added as its ones' complement, which is one unit of the grid short.
  kFlush,       ///< It, or a factor of it, is subnormal and counts as zero.
  kDiscard,     ///< Too small beside the other terms to count.
  kOverflow,
  kRound,     ///< To nearest even; beyond the format's range, to infinity or to the largest value.
  kTruncate,  ///< Rounded toward zero.
  kWrap,
  kSaturate,
  kClearNan,     ///< A NaN becomes +0.
  kRoundFactor,  ///< The product of two of its three factors is rounded to nearest even.
};

/// The sum of a group's terms, as earlier events have left them, became `after`.
struct TraceEvent {
  Group group;
  Action action;
  Number after;
  std::optional<int> grid;         ///< For a cut or a complement: `after` is a multiple of 2^grid.
  const Format* format = nullptr;  ///< For a rounding.
};

struct StepTrace {
  int products = 0;  ///< The step took this many, after those of the steps before it.
  const Format* format = nullptr;
  Code result = 0;
  std::vector<TraceEvent> events;

  // Cold and out of line, so that they do not weigh on steps that nobody traces.
  [[gnu::cold]] void record(Group group, Action action, std::int64_t units, int grid);
  [[gnu::cold]] void record(Group group, Action action, const Format& to, Code code);
  [[gnu::cold]] void record(Group group, Action action, Number value);
};

}  // namespace wavemma
