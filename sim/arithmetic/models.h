// Arithmetic models: a step algorithm and its numbers.
//
// An output is a chain of steps. A step takes the next products and the running value, and yields a code in the
// accumulator's format. "Down" is toward minus infinity; a "grid" is the power of two that a term is cut to.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wavemma {

/// The exact sum, rounded once to nearest even.
struct ExactStep {
  bool keeps_negative_zero = true;  ///< A sum of terms that are all -0 is -0, as in IEEE 754.
};

/// CDNA2: products, then a binary tree of additions, then the accumulator; each an f32 operation that flushes
/// subnormals.
struct FlushedTreeStep {};

/// CDNA3 and CDNA4: products are truncated on their group's grid; group sums and the accumulator are floored on
/// the grid of the largest product; the total is floored once more, and rounded. Every zero result is +0.
struct AlignedStep {
  int groups = 1;
  bool interleaved = false;  ///< Product p is in group p % groups; otherwise the groups are consecutive.
  int product_bits = 24;     ///< A group's grid lies this far below its largest product's nominal exponent.
  int merge_bits = 24;       ///< The common grid lies this far below the largest nominal exponent of all.
  /// An accumulator whose exponent is more than this far below that exponent counts as zero.
  std::optional<int> accumulator_cutoff;
  int sum_bits = 31;              ///< Bits of the total that are kept below its leading one.
  bool products_overflow = true;  ///< A product of 2^128 or more is infinite.
};

/// RDNA3: magnitudes are cut on one grid, and a term whose sign differs from the accumulator's is added as its ones'
/// complement. Subnormals below 2^-126 are flushed.
struct OnesComplementStep {
  int product_bits = 24;      ///< The grid is at least this far below each product's nominal exponent,
  int accumulator_bits = 26;  ///< and this far below the accumulator's leading bit.
};

/// RDNA4: products are floored on their group's grid; group sums and the accumulator are floored on a common grid.
struct FlooredStep {
  int groups = 2;
  int product_bits = 24;
  int accumulator_bits = 26;
};

/// The exact integer sum, which wraps or saturates after each step.
struct IntegerStep {};

using StepAlgorithm =
    std::variant<ExactStep, FlushedTreeStep, AlignedStep, OnesComplementStep, FlooredStep, IntegerStep>;

/// The bits of a NaN result.
enum class NanRule {
  kNegativeQuiet,  ///< Always 0xffc00000, or its like in another format.
  kPositiveQuiet,  ///< Always 0x7fc00000.
  kRdna,        ///< 0xffc00a3d from a NaN factor, 0xffc00000 from an invalid operation; a NaN accumulator is quieted.
  kRdnaFp8,     ///< As kRdna, but an invalid operation gives 0xffc00a3d too.
  kPropagated,  ///< As kRdna, but a NaN factor is quieted too, A's before B's.
};

/// Whether there is more than one NaN.
[[nodiscard]] constexpr bool has_payloads(NanRule rule) {
  return rule != NanRule::kNegativeQuiet && rule != NanRule::kPositiveQuiet;
}

/// An instruction that a model from a file is meant for.
struct ServedInstruction {
  std::string target;
  std::string mnemonic;
  std::vector<std::string> inputs;  ///< Pairs of A's and B's formats, as `e4m3fn*e5m2`. Empty for any.
  std::int64_t cases = 0;           ///< How many recorded cases of it the model reproduces.
};

struct Arithmetic {
  std::string name;
  std::string summary;
  int step_length = 0;  ///< Products in a step; 0 for all of the instruction's. A shorter instruction is one step.
  StepAlgorithm algorithm;
  NanRule nans = NanRule::kNegativeQuiet;

  // The rest is for models from files: see docs/fit.md.
  std::vector<ServedInstruction> instructions;
  bool measured = false;  ///< A GPU returned those cases, and they leave no parameter open.
  /// If there are any, this is a set. Each instruction takes the member that lists it, and only `name` counts here.
  std::vector<Arithmetic> members;
};

[[nodiscard]] std::span<const Arithmetic> arithmetic_models();

/// The model with this name, in any letter case. Throws Error for any other.
[[nodiscard]] const Arithmetic& find_arithmetic(std::string_view name);

}  // namespace wavemma
