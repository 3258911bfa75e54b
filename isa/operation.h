// An instruction with its modifiers and MODE: checked, and turned into plain effects.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wavemma/isa/instruction.h"

namespace wavemma {

/// The modifiers that move elements. The layout rules read them.
struct Placement {
  int broadcast_size = 0;   ///< `cbsz` of a dense MFMA.
  int broadcast_block = 0;  ///< `abid` of a dense MFMA, modulo 2^cbsz.
  int lane_pattern = 0;     ///< `blgp`.
  int index_set = 0;        ///< Taken modulo the number of sets.
  int accumulator_half = 0;
  int scale_a_select = 0;  ///< The byte (MFMA) or the half wave (WMMA) that holds the scales.
  int scale_b_select = 0;
};

/// The modifiers that change signs. They are bit operations, so they change zeros and NaNs too. An absolute value is
/// taken before any negation.
struct Signs {
  bool negate_even_products = false;
  bool negate_odd_products = false;
  bool negate_b = false;  ///< Which factor brings a product's negation shows only in a NaN's sign.
  bool negate_c = false;
  bool absolute_a = false;
  bool absolute_b = false;
  bool absolute_c = false;

  [[nodiscard]] constexpr bool negates_product(int p) const {
    return p % 2 == 0 ? negate_even_products : negate_odd_products;
  }
  [[nodiscard]] constexpr bool negates_a(int p) const { return negates_product(p) != negate_b; }
  [[nodiscard]] constexpr bool changes_c() const { return absolute_c || negate_c; }
  [[nodiscard]] bool changes_values() const {
    return negate_even_products || negate_odd_products || absolute_a || absolute_b || changes_c();
  }
  [[nodiscard]] constexpr Code apply_to_c(const Format& format, Code c) const {
    return (absolute_c ? c & ~format.sign_bit() : c) ^ (negate_c ? format.sign_bit() : 0);
  }
};

enum class Encoding {
  kAssembler,
  kByHand,  ///< Also takes modifier bits that LLVM refuses, where silicon's behaviour is known.
};

/// Made by make_operation or find_operation.
struct Operation {
  const Instruction* instruction = nullptr;
  Modifiers modifiers;
  Mode mode;
  Encoding encoding = Encoding::kAssembler;

  const Format* a = nullptr;
  const Format* b = nullptr;
  const Format* scale_a = nullptr;
  const Format* scale_b = nullptr;
  Placement placement;
  Signs signs;
  bool saturate = false;           ///< Overflow gives the largest value, by `clamp` or `fp16_ovfl`.
  bool saturate_specials = false;  ///< See ModeEffect::kSaturatesSpecials.
  bool flush_denormals = false;    ///< See ModeEffect::kFlushes.
  std::string_view arithmetic;     ///< The name of the instruction's model for these formats.
  Evidence evidence;

  /// Throws Error if the instruction has no such operand.
  [[nodiscard]] const Format& format(Operand operand) const;
  /// How many 32-bit registers the operand takes; 0 if the instruction has none.
  [[nodiscard]] int register_count(Operand operand) const;
  [[nodiscard]] std::optional<int> cycles() const;
  /// Whether `cbsz` makes several groups of several blocks. AMD's CDNA3 guide has another rule for that than MI300X.
  [[nodiscard]] bool broadcasts_in_part() const;
  /// Whether a modifier has a value that the guide leaves undefined.
  [[nodiscard]] bool uses_undefined_values() const;
};

/// Throws Error, with the rule and what is allowed, for a combination that is illegal or has an unknown effect.
[[nodiscard]] Operation make_operation(const Instruction& instruction, const Modifiers& modifiers = {},
                                       const Mode& mode = {}, Encoding encoding = Encoding::kAssembler);

struct OperationOptions {
  std::optional<int> wave;
  std::string modifiers;  ///< In the assembler's syntax.
  Mode mode;
  Encoding encoding = Encoding::kAssembler;
};

/// find_instruction and make_operation in one: `find_operation("mi300x", "v_mfma_f32_16x16x16_bf16")`.
[[nodiscard]] Operation find_operation(std::string_view target, std::string_view instruction,
                                       const OperationOptions& options = {});

/// Formats for the operands that modifiers choose a format for. Null leaves one as it is.
struct FormatChoice {
  const Format* a = nullptr;
  const Format* b = nullptr;
  const Format* scale_a = nullptr;
  const Format* scale_b = nullptr;
};

/// The operation with the modifiers that select these formats. Throws Error if the instruction cannot read one of
/// them, or if a modifier that was given says otherwise.
[[nodiscard]] Operation with_formats(const Operation& operation, const FormatChoice& formats);

/// The mnemonic and the modifiers.
[[nodiscard]] std::string to_string(const Operation& operation);

}  // namespace wavemma
