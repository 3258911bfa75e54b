// Instruction modifiers and MODE as text and as values. What they mean is the instruction's business: operation.h.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wavemma {

/// In the order that LLVM's assembler demands.
enum class Modifier {
  kOpSel,
  kOpSelHi,
  kCbsz,
  kAbid,
  kBlgp,
  kNeg,
  kMatrixAFmt,
  kMatrixBFmt,
  kMatrixAScale,
  kMatrixBScale,
  kMatrixAScaleFmt,
  kMatrixBScaleFmt,
  kIndexKey,
  kMatrixAReuse,
  kMatrixBReuse,
  kNegLo,
  kNegHi,
  kClamp,
};
inline constexpr int kModifierCount = static_cast<int>(Modifier::kClamp) + 1;

/// In a modifier written `[a,b,c]`, the bit of each operand.
inline constexpr int kBitA = 1;
inline constexpr int kBitB = 2;
inline constexpr int kBitC = 4;

[[nodiscard]] std::string_view name_of(Modifier modifier);
/// Whether it is written `[a,b,c]`.
[[nodiscard]] bool is_bit_list(Modifier modifier);
/// One modifier as the assembler writes it: `cbsz:1`, `neg_lo:[1,0,0]`, `clamp`.
[[nodiscard]] std::string to_string(Modifier modifier, int value);

/// A value for each modifier; zero where none was given.
class Modifiers {
 public:
  [[nodiscard]] int operator[](Modifier modifier) const { return values_[slot(modifier)].value_or(0); }
  [[nodiscard]] bool has(Modifier modifier) const { return values_[slot(modifier)].has_value(); }
  void set(Modifier modifier, int value) { values_[slot(modifier)] = value; }

 private:
  static std::size_t slot(Modifier modifier) { return static_cast<std::size_t>(modifier); }

  std::array<std::optional<int>, kModifierCount> values_;
};

/// Reads the assembler's syntax, in any order. Throws Error for an unknown or repeated name or a value beyond its
/// field.
[[nodiscard]] Modifiers parse_modifiers(std::string_view text);

/// The modifiers that are not zero, in the assembler's order.
[[nodiscard]] std::string to_string(const Modifiers& modifiers);

/// The fields of the MODE register that could bear on a matrix instruction, with a HIP kernel's defaults.
struct Mode {
  bool fp16_ovfl = false;
  int fp_round = 0;    ///< Bits 3:0.
  int fp_denorm = 15;  ///< Bits 7:4.

  /// 0 flushes f32 subnormals, 3 keeps them, and 1 and 2 keep only inputs or only results.
  [[nodiscard]] int f32_denorm() const { return fp_denorm % 4; }

  friend bool operator==(const Mode&, const Mode&) = default;
};

/// Sets one field by name. Throws Error for an unknown name or a value beyond the field.
void set_mode_field(Mode& mode, std::string_view name, long long value);

/// Reads `fp16_ovfl:1 fp_round:3`; `=` and commas are accepted too.
[[nodiscard]] Mode parse_mode(std::string_view text);

/// The fields that differ from the default, as parse_mode reads them.
[[nodiscard]] std::string to_string(const Mode& mode);

}  // namespace wavemma
