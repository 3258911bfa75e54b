#include "wavemma/isa/lookup/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Rows = std::vector<const Instruction*>;

void keep_type(Rows& rows, const std::string& type) {
  const bool is_format = type != "iu8" && type != "iu4" && type != "f8f6f4";
  const Format* format = is_format ? &find_format(type) : nullptr;
  const auto can_have = [&](const Instruction& i, Operand operand) {
    return std::ranges::any_of(formats_of(i, operand), [&](const Format* choice) { return *choice == *format; });
  };
  std::erase_if(rows, [&](const Instruction* i) {
    if (i->a_type == type || i->b_type == type) return false;
    return !is_format || (!can_have(*i, Operand::kA) && !can_have(*i, Operand::kB));
  });
}

void keep_shape(Rows& rows, const std::string& shape) {
  std::vector<std::int64_t> sizes;
  for (const std::string_view size : split(shape, 'x')) sizes.push_back(parse_integer(size).value_or(0));
  if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::min(sizes) < 1) {
    throw Error(fmt::format("bad shape '{}'; write MxN or MxNxK, as in 16x16 or 16x16x32", shape));
  }
  std::erase_if(rows, [&](const Instruction* i) {
    return i->m != sizes[0] || i->n != sizes[1] || (sizes.size() == 3 && i->k != sizes[2]);
  });
}

void keep_kind(Rows& rows, const std::string& kind) {
  constexpr std::array<std::string_view, 8> kKinds{"dense", "sparse", "scaled", "virtual",
                                                   "mfma",  "smfmac", "wmma",   "swmmac"};
  if (std::ranges::find(kKinds, kind) == kKinds.end()) {
    throw Error(fmt::format("unknown kind '{}'; the kinds are {}", kind, fmt::join(kKinds, ", ")));
  }
  std::erase_if(rows,
                [&](const Instruction* i) { return kind_of(*i) != kind && !i->mnemonic.starts_with("v_" + kind); });
}

}  // namespace

std::vector<const Instruction*> find_instructions(const InstructionFilter& filter) {
  const Target* wanted = filter.target ? &find_target(*filter.target) : nullptr;
  if (filter.wave && *filter.wave != 32 && *filter.wave != 64)
    throw Error(fmt::format("a wave has 32 or 64 lanes, not {}", *filter.wave));
  const std::optional<int> wave = chosen_wave(filter.target.value_or(""), filter.wave);
  // The plain list has one target for each instruction set. A search also finds what only one of its siblings has.
  const bool searches = filter.type || filter.shape || filter.kind;
  Rows rows;
  for (const Target& target : all_targets()) {
    if (wanted != nullptr ? &target != wanted : !target.representative && !searches) continue;
    for (const Instruction& row : instructions_of(target)) {
      if (wave.value_or(row.wave) == row.wave && (wanted != nullptr || stands_for_its_set(row))) rows.push_back(&row);
    }
  }
  if (filter.type) keep_type(rows, to_lower(*filter.type));
  if (filter.shape) keep_shape(rows, to_lower(*filter.shape));
  if (filter.kind) keep_kind(rows, to_lower(*filter.kind));
  return rows;
}

}  // namespace wavemma
