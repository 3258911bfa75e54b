// Which fast body serves a datapath on a GPU, and its constants. arithmetic/fast_steps-inl.h explains anchors.
#pragma once

#include "wavemma/isa/formats/format.h"

namespace wavemma {

struct Datapath;

namespace gpu {

enum class BodyKind {
  kNone,  ///< The scalar steps compute every output.
  kAligned,
  kAlignedTwoGroups,
  kAlignedGroups,
  kLossless,  ///< An AlignedStep whose formats are too narrow for any product to be cut.
  kFlooredPairs,
  kFlooredGroups,
  kOnesComplement,
  kExact,
  kExactPairs,
  kExactFours,
  kTree,
  kFma32,
  kFma64,
  kInteger,
};

/// One binade in the high word of an f64.
inline constexpr int kBinade = 1 << 20;

/// The high word of the f64 2^exponent.
[[nodiscard]] constexpr int power_word(int exponent) { return (1023 + exponent) * kBinade; }

/// What turns the high word of 2^e into that of the anchor for a grid `bits` below e.
[[nodiscard]] constexpr int anchor_shift(int bits) { return (52 - bits) * kBinade + kBinade / 2; }

/// No product that is not zero has a lower exponent.
inline constexpr int kLeastExponent = -300;

/// How a step's sum is rounded to its format, while it stays an f64.
struct SumFormat {
  int least_binade = 0;  ///< The high word of the power of two below which the grid stays the same.
  double anchor = 0;     ///< The anchor for the grid of the binade of 1.
  int flush_below = 0;   ///< The high word of the least magnitude that is kept.
  /// A sum whose binade is less than this far above that needs nothing after its rounding.
  unsigned plain_binades = 0;
  /// For 16-bit formats.
  bool narrow = false;
  bool truncates_to_bf16 = false;
  double largest = 0;
  double overflow = 0;  ///< What a larger magnitude becomes: the largest again, or a stand-in for infinity.
};

/// A body walks K in *slots*. A dense instruction has one for each product. A sparse one is spread out to a dense one
/// with zeros, which change no step.
struct FastForm {
  BodyKind body = BodyKind::kNone;
  /// Slots for each product: 2 if a pair shares the four of its group; 4 if each has its own, or 3 if their positions
  /// ascend.
  int spread = 1;
  int step_slots = 0;
  int group_slots = 0;
  int interleaved_groups = 1;  ///< If more than 1, a step's products are reordered to make these consecutive.
  int instruction_slots = 0;
  int slab_slots = 16;  ///< What a workgroup holds at a time: whole steps, where the body aligns them.

  int product_shift = 0;      ///< anchor_shift for the step's largest product.
  int accumulator_shift = 0;  ///< anchor_shift for its accumulator.
  int group_shift = 0;        ///< From an anchor for the common grid to one for a group's own.
  int cutoff_binades = 0;     ///< From the least accumulator that counts to the common anchor; 0 if all do.
  int unit_shift = 0;         ///< For kLossless: from the least nominal exponent of a product to 2^52 of its units.
  double sum_anchor = 0;      ///< As SumFormat::anchor, for the floor before an AlignedStep's rounding.
  SumFormat sum;
  SumFormat last_sum;  ///< That of the last step.
  bool saturates = false;
  bool nudges = false;  ///< Its factors.

  /// A step of products below 2^top cannot move any finite f32, bf16 or f64 sum to infinity.
  int top = 0;
  bool loses_negative_zero = false;
  int least_unit = 0;  ///< The exponent of the least subnormal sum.
};

[[nodiscard]] FastForm fast_form(const Datapath& datapath, bool positions_ascend = true);

}  // namespace gpu
}  // namespace wavemma
