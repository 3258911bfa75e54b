// A GEMM in types that its target has no instruction for, posed as a kernel would compute it.
#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/diagnose.h"

namespace wavemma {
namespace {

/// Nothing if the target has no instruction for the types.
std::optional<std::string> usual_mnemonic(const GemmRequest& request, const GivenOperands& operands) try {
  return with_instruction(request, operands, {}).instruction;
} catch (const Error&) {
  return std::nullopt;
}

/// The first instruction of any target that is a chain of fused multiply-adds in this format.
const Instruction* fma_chain_in(const Format& format) {
  for (const Target& target : all_targets()) {
    for (const Instruction& i : instructions_of(target)) {
      if (*i.a == format && *i.d == format && i.blocks == 1 && !i.is_virtual() &&
          Datapath(make_operation(i)).arithmetic.name == "fma")
        return &i;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<Widening> widen_if_needed(GemmRequest& request, const GivenOperands& operands) {
  using enum Operand;
  if (request.instruction || !request.target || request.a_format || request.b_format || !operands.has(kA) ||
      !operands.has(kB) || operands.has(kIndex) || usual_mnemonic(request, operands))
    return std::nullopt;
  const Format& a = *operands[kA].format;
  const Format& b = *operands[kB].format;
  if (a.is_integer() || b.is_integer()) return std::nullopt;
  const Target& target = find_target(*request.target);
  const std::string lack = fmt::format("{} has no matrix instruction for {} x {}", target.name, a.name, b.name);
  const Format& widest = a.width() >= b.width() ? a : b;
  if (widest.width() > 16) {
    const Instruction* const chain = a == b ? fma_chain_in(widest) : nullptr;
    if (chain == nullptr) return std::nullopt;
    request.target = chain->target->name;
    request.instruction = chain->mnemonic;
    request.wave.reset();
    return Widening{
        &target, fmt::format("{}, so the model is a plain loop of fused multiply-adds, which {} computes on {}.", lack,
                             chain->mnemonic, chain->target->name)};
  }
  if (a.width() == b.width() && widest.width() == 16) return std::nullopt;  // Neither holds the other.
  // Only bf16 has the range for values times MX scales.
  const bool has_mx_scales = operands.has(kScaleA) && *operands[kScaleA].format == kE8m0;
  const std::string wide(widest.width() == 16 ? widest.name : has_mx_scales ? kBf16.name : kF16.name);
  request.instruction =
      usual_mnemonic({.target = request.target, .wave = request.wave, .a_format = wide, .b_format = wide}, {});
  if (!request.instruction) return std::nullopt;
  return Widening{&target, fmt::format("{}, so the model widens them to {}, which loses nothing.", lack, wide)};
}

}  // namespace wavemma
