#include "wavemma/sim/arithmetic/trace.h"

namespace wavemma {

void StepTrace::record(Group group, Action action, std::int64_t units, int grid) {
  events.push_back({.group = group, .action = action, .after = Number::from_integer(units, grid), .grid = grid});
}

void StepTrace::record(Group group, Action action, const Format& to, Code code) {
  events.push_back({.group = group, .action = action, .after = decode(to, code), .format = &to});
}

void StepTrace::record(Group group, Action action, Number value) {
  events.push_back({.group = group, .action = action, .after = value});
}

}  // namespace wavemma
