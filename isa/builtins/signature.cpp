#include "wavemma/isa/builtins/signature.h"

#include <bit>

namespace wavemma {
namespace {

using enum Modifier;
using enum Operand;

Parameter operand(Operand which) { return {.name = std::string(name_of(which)), .operand = which}; }

Parameter number(Modifier modifier) { return {.name = std::string(name_of(modifier)), .bits = {{modifier, 15}}}; }

Parameter flag(std::string_view name, Modifier modifier, int bit = 1) {
  return {.name = std::string(name), .bits = {{modifier, bit}}, .is_flag = true};
}

Parameter bit_pair(std::string_view name, Modifier low, Modifier high, int bit) {
  return {.name = std::string(name), .bits = {{low, bit}, {high, bit}}};
}

std::vector<Parameter> mfma_signature(const Instruction& i) {
  if (i.sparse) return {operand(kA), operand(kB), operand(kC), operand(kIndex), number(kCbsz), number(kAbid)};
  if (i.rule_for(Role::kFormatA) != nullptr) {
    return {operand(kA),      operand(kB),
            operand(kC),      number(kCbsz),
            number(kBlgp),    bit_pair("scale_a_byte", kOpSel, kOpSelHi, kBitA),
            operand(kScaleA), bit_pair("scale_b_byte", kOpSel, kOpSelHi, kBitB),
            operand(kScaleB)};
  }
  const Modifier last = i.rule_for(kNeg) != nullptr ? kNeg : kBlgp;
  return {operand(kA), operand(kB), operand(kC), number(kCbsz), number(kAbid), number(last)};
}

std::vector<Parameter> wmma_signature(const Instruction& i) {
  const bool cdna5 = i.set().compilers.builtins == BuiltinFamily::kGfx125;
  std::vector<Parameter> parameters;
  const auto add = [&](std::initializer_list<Parameter> more) { parameters.insert(parameters.end(), more); };
  for (const bool is_a : {true, false}) {
    if (i.d->is_integer()) {
      add({flag(is_a ? "a_signed" : "b_signed", kNegLo, is_a ? kBitA : kBitB)});
    } else if (i.rule_for(Role::kFormatA) != nullptr) {
      add({number(is_a ? kMatrixAFmt : kMatrixBFmt)});
    } else if (cdna5 && i.a->width() >= 16) {
      add({flag(*i.a != kF64 ? "reserved" : is_a ? "negate_a" : "negate_b", kNegLo, is_a ? kBitA : kBitB)});
    }
    add({operand(is_a ? kA : kB)});
  }
  if (cdna5 && !i.sparse && !i.d->is_integer()) add({bit_pair("c_modifier", kNegLo, kNegHi, kBitC)});
  add({operand(kC)});
  if (i.sparse) add({operand(kIndex)});
  if (i.scaled()) {
    add({number(kMatrixAScale), number(kMatrixAScaleFmt), operand(kScaleA)});
    add({number(kMatrixBScale), number(kMatrixBScaleFmt), operand(kScaleB)});
  }
  if (i.rule_for(kMatrixAReuse) != nullptr) {
    for (const Modifier reuse : {kMatrixAReuse, kMatrixBReuse}) add({flag(name_of(reuse), reuse)});
  }
  if (!cdna5 && !i.sparse && i.d->width() == 16) {
    // RDNA4 shares RDNA3's intrinsic, and its builtin passes false.
    add({flag("high_half", kOpSel, kBitC)});
    parameters.back().in_builtin = i.rule_for(Role::kAccumulatorHalf) != nullptr;
  }
  if (i.d->is_integer()) add({flag("clamp", kClamp)});
  return parameters;
}

int shift_of(const ModifierBits& bits) { return std::countr_zero(static_cast<unsigned>(bits.mask)); }
int width_of(const ModifierBits& bits) { return std::popcount(static_cast<unsigned>(bits.mask)); }

}  // namespace

std::vector<Parameter> signature_of(const Instruction& instruction) {
  return instruction.set().compilers.builtins == BuiltinFamily::kMfma ? mfma_signature(instruction)
                                                                      : wmma_signature(instruction);
}

int take_constant(const Parameter& parameter, Modifiers& modifiers) {
  int constant = 0;
  int position = 0;
  for (const ModifierBits& bits : parameter.bits) {
    constant |= (modifiers[bits.modifier] & bits.mask) >> shift_of(bits) << position;
    modifiers.set(bits.modifier, modifiers[bits.modifier] & ~bits.mask);
    position += width_of(bits);
  }
  return constant;
}

bool put_constant(const Parameter& parameter, unsigned long long constant, Modifiers& modifiers) {
  for (const ModifierBits& bits : parameter.bits) {
    const int value = static_cast<int>(constant << shift_of(bits)) & bits.mask;
    if (value != 0) modifiers.set(bits.modifier, modifiers[bits.modifier] | value);
    constant >>= width_of(bits);
  }
  return constant == 0;
}

}  // namespace wavemma
