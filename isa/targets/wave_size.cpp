#include "wavemma/isa/targets/wave_size.h"

#include <fmt/format.h>

#include <set>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

void check_wave_size(const Target& target, int wave) {
  std::set<int> sizes;
  for (const Instruction& row : instructions_of(target)) sizes.insert(row.wave);
  if (sizes.contains(wave)) return;
  throw Error(fmt::format("{} has no wave of {} lanes; it has {}", target.name, wave, fmt::join(sizes, " or ")));
}

std::optional<int> chosen_wave(std::string_view target_name, std::optional<int> wave) {
  if (target_name.find(':') == std::string_view::npos) return wave;
  const std::string name = to_lower(trim(target_name));
  for (const std::string_view feature : split(name, ':')) {
    const bool is_32 = feature == "wavefrontsize32+" || feature == "wavefrontsize64-";
    if (!is_32 && feature != "wavefrontsize64+" && feature != "wavefrontsize32-") continue;
    const int size = is_32 ? 32 : 64;
    if (wave.value_or(size) != size)
      throw Error(fmt::format("the target '{}' asks for waves of {}, not {}", target_name, size, wave.value_or(0)));
    wave = size;
  }
  return wave;
}

}  // namespace wavemma
