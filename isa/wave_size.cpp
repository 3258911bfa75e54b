#include "wavemma/isa/wave_size.h"

#include <fmt/format.h>

#include <set>

#include "wavemma/isa/catalog.h"
#include "wavemma/isa/error.h"

namespace wavemma {

void check_wave_size(const Target& target, int wave) {
  std::set<int> sizes;
  for (const Instruction& row : instructions_of(target)) sizes.insert(row.wave);
  if (sizes.contains(wave)) return;
  throw Error(fmt::format("{} has no wave of {} lanes; it has {}", target.name, wave, fmt::join(sizes, " or ")));
}

}  // namespace wavemma
