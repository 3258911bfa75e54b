// The order in which a kernel adds things up. It is part of the answer: bits depend on which k meet in a step.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/formats/number.h"
#include "wavemma/isa/operation.h"
#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/gemm/scale_rule.h"

namespace wavemma {

/// When a VDMFMA's two chains are added.
enum class Collapse {
  kPerTile,
  kHoisted,  ///< Once, after the K loop.
};

/// The side of a block that spans its whole matrix.
inline constexpr Index kWholeSide = Index{1} << 40;

/// A scale of A serves m rows by k columns, and one of B k rows by n columns. Zeros leave it to the scales' shapes.
struct ScaleBlock {
  Index m = 0;
  Index n = 0;
  Index k = 0;

  friend bool operator==(const ScaleBlock&, const ScaleBlock&) = default;
};

/// Reads `MxNxK`, `tensor` or `rowwise`. Throws Error for anything else.
[[nodiscard]] ScaleBlock parse_scale_block(std::string_view text);
[[nodiscard]] std::string to_string(const ScaleBlock& block);

/// How a kernel applies float scales: those that its instruction does not take. Each chain starts from +0, and its sum
/// is promoted: converted to f32, scaled, and added to an f32 total. C is never scaled; if it comes first, it starts
/// the total, and may have any floating-point format of up to 32 bits.
struct Scaling {
  ScaleBlock block;
  /// A chain is promoted at each multiple of this k, and at the end of its split-K part. If 0, it is promoted wherever
  /// a scale changes along K; if none does, the whole sum is promoted once, after the parts are added.
  Index promote_k = 0;
  ScaleRule rule;

  friend bool operator==(const Scaling&, const Scaling&) = default;
};

struct Schedule {
  /// How the kernel feeds k to lanes; see k_permutations. Empty means default_k_order.
  std::string k_order;

  /// The kernel passes B as the instruction's A, and A as its B (Triton's `isTransposed`). A then has the format of the
  /// instruction's B, and on a sparse instruction it is B that is sparse.
  bool swap_operands = false;

  /// K is cut into this many parts. Each is a chain from +0, except that part 0 starts from C if C comes first.
  int split_k = 1;
  /// If not 0, K is dealt to the parts in turn, this many at a time (Triton's BLOCK_K). Otherwise each part is one run
  /// of equally many whole tiles, and the last ones are shorter or empty.
  Index split_tile = 0;
  /// The order in which the parts are added, in the epilogue's format: `ascending`, `descending`, `tree` (neighbours
  /// first), or the parts' numbers as in `2,0,1,3`.
  std::string reduction = "ascending";

  Collapse collapse = Collapse::kPerTile;

  /// If not null, f16 or bf16: each part is rounded to this, to nearest even, before it is added.
  const Format* part_format = nullptr;
  /// Likewise for each part and for each sum of parts, as with 16-bit atomics.
  const Format* reduction_format = nullptr;

  Scaling scaling;
};

enum class CEntry {
  kFirst,  ///< C is the first accumulator, in the instruction's format for C.
  kAfter,  ///< The chain starts from +0, and the epilogue adds beta * C. C may have any format.
};

/// What the kernel does with the finished sum: D = alpha * sum + beta * C. It computes in f32, rounding to nearest
/// even; for f64 and integer instructions in f64 and wrapping i32. Factors of 1 and a beta of 0 are skipped.
struct Epilogue {
  CEntry c_entry = CEntry::kFirst;
  double alpha = 1;
  double beta = 1;  ///< Needs CEntry::kAfter.
  /// fma(alpha, sum, beta * C), as clang contracts it. Otherwise both products are rounded.
  bool fused = true;
  const Format* format = nullptr;  ///< D's; null for the instruction's.
  EncodeOptions rounding;          ///< To that format.
};

/// The order that compilers agree on: a run length where Instruction::compilers_renumber_k, and otherwise `isa`.
[[nodiscard]] std::string default_k_order(const Operation& operation);

/// The schedule's k order, or the default if it names none.
[[nodiscard]] std::string k_order_of(const Operation& operation, const Schedule& schedule);

/// For each k of one or more consecutive instructions, in the ISA's numbering, the k of the matrices that the kernel
/// puts there. The pattern repeats along K. `k_order` is one of:
/// - `isa`;
/// - a run length: each lane loads that many consecutive k (Triton's kWidth);
/// - `iree`, `flydsl`, `rocwmma` or `rocwmma-2024`, for the order that these use;
/// - the permutation itself, such as `0-3,8-11,4-7,12-15`.
///
/// On RDNA3 each half wave can have its own order, as under rocWMMA or in `0-15/8-15,0-7`. There are then two
/// permutations: for the instruction's even rows, and for its odd ones.
///
/// Throws Error for an order that the instruction cannot follow, such as one that splits a group of four or a scale
/// block.
[[nodiscard]] std::vector<std::vector<Index>> k_permutations(const Operation& operation, std::string_view k_order);

/// The first of them.
[[nodiscard]] std::vector<Index> k_permutation(const Operation& operation, std::string_view k_order);

/// Reads numbers and inclusive ranges, as in `0-3,8,10`, or half-open ones, as in `0:4` and `8:`. Throws Error, which
/// calls the list `what`, unless all are below `limit`.
[[nodiscard]] std::vector<Index> parse_index_list(std::string_view text, Index limit, std::string_view what);

}  // namespace wavemma
