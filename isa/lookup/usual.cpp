#include "wavemma/isa/lookup/usual.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

bool is_candidate(const Instruction& i, const WantedTypes& types) {
  return i.m == 16 && i.n == 16 && i.blocks == 1 && !i.is_virtual() && i.d->width() >= 32 && i.sparse == types.sparse &&
         i.scale_block == types.scale_block && i.wave == types.wave.value_or(i.target->default_wave);
}

bool reads(const Instruction& instruction, Operand operand, std::string_view type) {
  if (to_lower(type) == (operand == Operand::kA ? instruction.a_type : instruction.b_type)) return true;
  const Format& wanted = find_format(type);
  return std::ranges::any_of(formats_of(instruction, operand), [&](const Format* format) { return *format == wanted; });
}

std::pair<int, bool> preference(const Instruction* instruction) {
  return {instruction->k, formats_of(*instruction, Operand::kA).size() == 1};
}

[[noreturn]] void refuse(const Target& target, const WantedTypes& types) {
  std::vector<std::string_view> known;
  for (const Instruction& instruction : instructions_of(target)) {
    if (!is_candidate(instruction, types)) continue;
    for (const Format* format : formats_of(instruction, Operand::kA)) {
      if (std::ranges::count(known, format->name) == 0) known.push_back(format->name);
    }
  }
  const std::string kind =
      fmt::format("{}instruction{}", types.sparse ? "sparse " : "",
                  types.scale_block == 0 ? "" : fmt::format(" with a scale for every {} k", types.scale_block));
  if (known.empty()) throw Error(fmt::format("{} has no {}", target.name, kind));
  throw Error(fmt::format(
      "{} has no {} for {} x {}; it has them for {}. Name the formats with {} and {}, or name an instruction",
      target.name, kind, types.a, types.b, fmt::join(known, ", "), mention("a_format"), mention("b_format")));
}

}  // namespace

const Instruction& usual_instruction(const Target& target, const WantedTypes& types) {
  if (types.wave) check_wave_size(target, *types.wave);
  std::vector<const Instruction*> fitting;
  for (const Instruction& i : instructions_of(target)) {
    if (is_candidate(i, types) && reads(i, Operand::kA, types.a) && reads(i, Operand::kB, types.b))
      fitting.push_back(&i);
  }
  if (fitting.empty()) refuse(target, types);
  return *std::ranges::max(fitting, {}, preference);
}

}  // namespace wavemma
