// Seeded operands for a GEMM or one instruction. See docs/golden.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wavemma/layouts/registers.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

enum class Pattern {
  kRandom,
  kEdges,   ///< Ties, cancellation, subnormals, overflow, infinities and NaNs.
  kLayout,  ///< D[m][n] is m * 2^ceil(log2 N) + n.
  kExact,   ///< Small integers, which no arithmetic model rounds.
};
inline constexpr std::array<std::string_view, 4> kPatternNames{"random", "edges", "layout", "exact"};

[[nodiscard]] std::string_view name_of(Pattern pattern);
/// Throws Error for a name that is not in kPatternNames.
[[nodiscard]] Pattern find_pattern(std::string_view name);

struct GemmSize {
  Index m = 0;
  Index n = 0;
  Index k = 0;
};

struct PatternOptions {
  Pattern pattern = Pattern::kRandom;
  std::uint64_t seed = 0;
};

/// GemmOperands that own their codes. A sparse operand comes as stored values with an index.
struct GemmData {
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix index;
  Matrix scale_a;
  Matrix scale_b;

  [[nodiscard]] GemmOperands view() const { return {a, b, c, index, scale_a, scale_b}; }
  /// Any but Operand::kD.
  [[nodiscard]] Matrix& operator[](Operand operand);
};

/// Every operand that the instruction has. `layout` and `exact` keep their promise under the schedule and C's entry in
/// `options`; the epilogue may then scale and round the sums. They throw Error if the accumulator is too narrow for the
/// size, or if modifiers change signs.
[[nodiscard]] GemmData generate_gemm(const Operation& operation, const GemmSize& size, const PatternOptions& pattern,
                                     const GemmOptions& options = {});

/// The registers for one execution. Each `number` gives other data.
[[nodiscard]] WaveOperands generate_wave(const Operation& operation, const PatternOptions& pattern, Index number = 0);

}  // namespace wavemma
