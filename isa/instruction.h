// One row of the catalogue: an instruction on one target in one wave size.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/evidence.h"
#include "wavemma/isa/formats/format.h"
#include "wavemma/isa/modifiers.h"
#include "wavemma/isa/targets/target.h"

namespace wavemma {

enum class Operand { kA, kB, kC, kD, kIndex, kScaleA, kScaleB, kZeroB };
/// Those that an instruction can have.
inline constexpr std::array kAllOperands{Operand::kA,     Operand::kB,      Operand::kC,     Operand::kD,
                                         Operand::kIndex, Operand::kScaleA, Operand::kScaleB};
/// Those of a GEMM, which can also have the zero points of quantized weights.
inline constexpr std::array kGemmOperands{Operand::kA,     Operand::kB,      Operand::kC,      Operand::kD,
                                          Operand::kIndex, Operand::kScaleA, Operand::kScaleB, Operand::kZeroB};

[[nodiscard]] constexpr bool is_accumulator(Operand operand) {
  return operand == Operand::kC || operand == Operand::kD;
}
[[nodiscard]] constexpr bool is_scale(Operand operand) {
  return operand == Operand::kScaleA || operand == Operand::kScaleB;
}

/// `a`, `b`, `c`, `d`, `index`, `scale_a`, `scale_b` or `zero_b`.
[[nodiscard]] std::string_view name_of(Operand operand);
/// The operand of that name, in any letter case. Throws Error for any other.
[[nodiscard]] Operand find_operand(std::string_view name, std::span<const Operand> among = kAllOperands);

/// What a modifier does on an instruction. `cbsz`, for one, has four meanings.
enum class Role {
  kIgnored,
  kBroadcastSize,
  kBroadcastBlock,
  kLanePattern,
  kIndexSet,
  kIndexSetOff,  ///< Unless it is a multiple of 4, index set 0 is read.
  kAccumulatorHalf,
  kFormatA,
  kFormatB,
  kScaleByteLow,
  kScaleByteHigh,
  kScaleLanesA,
  kScaleLanesB,
  kScaleFormatA,
  kScaleFormatB,
  kNegate,
  kAbsolute,
  kNegateEven,  ///< For C: negate.
  kNegateOdd,   ///< For C: absolute value.
  kSigned,
  kSaturate,
};

struct ModifierRule {
  Modifier modifier;
  Role role = Role::kIgnored;
  /// The largest legal value; for a modifier written `[a,b,c]`, the legal bits.
  int legal = 0;
  /// The largest value that the guide leaves undefined, but that compilers pass on and whose effect is known.
  int undefined = 0;
  /// As `legal`, for machine code written by hand, where silicon's behaviour is known for more than LLVM assembles.
  int by_hand = 0;
  /// Why other values are refused.
  std::string_view limit;

  [[nodiscard]] constexpr int accepted() const { return std::max(legal, undefined); }
};

enum class ModeEffect {
  kNone,
  kNoneAssumed,  ///< As on a relative.
  kSaturates,
  kSaturatesAssumed,   ///< Documented, but not where among the steps.
  kSaturatesSpecials,  ///< After each step an infinity becomes the largest value, and a NaN +0, whatever their cause.
  kFlushes,            ///< f32's denormal mode 0 flushes inputs and results. Modes 1 and 2 are unknown.
  kUnknown,
};

[[nodiscard]] constexpr bool saturates(ModeEffect effect) {
  using enum ModeEffect;
  return effect == kSaturates || effect == kSaturatesAssumed || effect == kSaturatesSpecials;
}

struct ModeRules {
  ModeEffect fp16_ovfl = ModeEffect::kNone;
  ModeEffect fp_round = ModeEffect::kNone;
  ModeEffect fp_denorm = ModeEffect::kNone;
};

struct Operation;

/// Modifiers whose effect is only a best guess, so that they make an answer `assumed`.
struct Doubt {
  bool (*applies)(const Operation&);
  std::string_view reason;
  bool of_layout = false;  ///< Silicon may read other operands. Otherwise only the arithmetic is in doubt.
};

/// In the VOP3P encoding. A scaled instruction is a prefix that loads the scales, followed by the unscaled instruction.
struct Opcode {
  int main = 0;
  std::optional<int> scale_prefix;
};

/// How a compiler builds a virtual instruction from real ones. layouts/virtual.h has the lowering.
struct Recipe {
  enum class Kind {
    kVmfma,            ///< Dense MFMAs with k renumbered.
    kVdmfma,           ///< An 8-row dense product from SMFMACs, as IREE lowers it.
    kVdmfmaCorrected,  ///< The same, with A laid out so that gfx950's SMFMACs pair equal k.
  };
  Kind kind;
  std::string real;  ///< The real instruction's mnemonic.
  int count = 1;     ///< How many of it run.
};

struct Instruction {
  const Target* target = nullptr;
  std::string mnemonic;  ///< As LLVM prints it for this target; IREE's name for a virtual instruction.
  int wave = 64;

  int m = 0;
  int n = 0;
  int k = 0;  ///< For a sparse instruction, the expanded one.
  int blocks = 1;
  bool sparse = false;
  int scale_block = 0;  ///< How many k share a scale; 0 if the instruction takes no scales.

  /// Formats without modifiers. An `f8f6f4` or `iu8` operand has others too: see formats_of.
  const Format* a = nullptr;
  const Format* b = nullptr;
  const Format* c = nullptr;
  const Format* d = nullptr;
  /// The input types as the mnemonic spells them: `f16`, `fp8`, `iu8`, `f8f6f4`.
  std::string a_type;
  std::string b_type;

  LayoutFamily layout_family = LayoutFamily::kMfma;
  /// The name of a model in sim/arithmetic/models.h. Operation::arithmetic is the one that applies.
  std::string_view arithmetic;
  std::string_view narrow_arithmetic;  ///< If not empty, the model for when A and B both have fewer than 8 bits.
  std::vector<ModifierRule> modifier_rules;
  ModeRules mode_rules;
  std::vector<Doubt> doubts;
  /// Captures show that sparse indices that do not ascend are applied as they are.
  bool takes_any_index_order = false;
  /// Compilers agree to give each lane consecutive k, which the ISA's numbering does not. A GEMM follows them.
  bool compilers_renumber_k = false;
  bool newer_than_llvm_22 = false;  ///< It, or its chip.
  std::optional<Recipe> recipe;

  Opcode opcode;              ///< Of the real instruction.
  std::optional<int> cycles;  ///< Absent where no source gives them. For `f8f6f4`, with an 8-bit operand.
  Evidence evidence;
  std::string layout_source;
  std::string arithmetic_source;

  [[nodiscard]] const InstructionSet& set() const { return *target->instruction_set; }
  [[nodiscard]] bool scaled() const { return scale_block != 0; }
  [[nodiscard]] bool is_virtual() const { return recipe.has_value(); }
  /// Products in one output, which is also the number of columns that A stores.
  [[nodiscard]] int products() const { return sparse ? k / 2 : k; }
  [[nodiscard]] bool has(Operand operand) const;
  [[nodiscard]] const ModifierRule* rule_for(Modifier modifier) const;
  [[nodiscard]] const ModifierRule* rule_for(Role role) const;
};

/// `dense`, `sparse`, `scaled` or `virtual`.
[[nodiscard]] std::string_view kind_of(const Instruction& instruction);

/// Every format that modifiers can give the operand, in the order of the modifier's values. Empty if it has no such
/// operand.
[[nodiscard]] std::vector<const Format*> formats_of(const Instruction& instruction, Operand operand);

/// The operand's format; where modifiers choose among several for A or B, the mnemonic's `f8f6f4`, `iu8` or `iu4`.
[[nodiscard]] std::string_view type_name(const Instruction& instruction, Operand operand);

/// The legal values and the effect of a modifier, in a few words each.
[[nodiscard]] std::string legal_values(const ModifierRule& rule);
[[nodiscard]] std::string meaning_of(const ModifierRule& rule);
[[nodiscard]] std::string_view meaning_of(ModeEffect effect);

}  // namespace wavemma
