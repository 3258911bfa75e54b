// The instruction of another target that can compute with the same values.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/explain/explain.h"

namespace wavemma {
namespace {

/// The instruction reading the operation's formats; or others of the same names, as FP8 is FNUZ on gfx942.
std::optional<Operation> with_like_formats(const Instruction& row, const Operation& operation) {
  const Instruction& own = *operation.instruction;
  if (*row.c != *own.c || *row.d != *own.d || row.sparse != own.sparse || row.scaled() != own.scaled())
    return std::nullopt;
  try {
    return with_formats(make_operation(row), {operation.a, operation.b, operation.scale_a, operation.scale_b});
  } catch (const Error&) {
    return row.a_type == own.a_type && row.b_type == own.b_type ? std::optional(make_operation(row)) : std::nullopt;
  }
}

}  // namespace

Operation counterpart_of(const Operation& operation, const Target& target, std::optional<int> wave) {
  const Instruction& own = *operation.instruction;
  const auto distance = [&](const Operation& other) {
    const Instruction& i = *other.instruction;
    return std::tuple(i.mnemonic != own.mnemonic, i.is_virtual(), *other.a != *operation.a && i.a_type != own.a_type,
                      i.blocks != own.blocks, i.a_type != own.a_type, std::abs(i.k - own.k), std::abs(i.m - own.m));
  };
  std::vector<Operation> candidates;
  for (const Instruction& row : instructions_of(target)) {
    if (row.wave != wave.value_or(target.default_wave)) continue;
    if (const std::optional<Operation> like = with_like_formats(row, operation)) candidates.push_back(*like);
  }
  if (candidates.empty()) {
    throw Error(fmt::format("{} has no {} instruction for {} x {} -> {} in wave{}; name the one to compare {} with",
                            target.name, own.is_virtual() ? "dense" : kind_of(own), operation.a->name,
                            operation.b->name, own.d->name, wave.value_or(target.default_wave), own.mnemonic));
  }
  return std::ranges::min(candidates, {}, distance);
}

}  // namespace wavemma
