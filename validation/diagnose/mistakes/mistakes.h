// Where candidate mistakes come from. Some are listed without a look at the output; the others are solved for.
//
// Each add_ function is in a file named *_mistakes.cpp, and each search_ function in one named *_search.cpp.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/support/bits.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/index_maps.h"

namespace wavemma::diagnosis {

using Mistakes = std::vector<Mistake>;

inline constexpr Index kLargestOperandTile = 128;  ///< The longest K of an instruction.
inline constexpr Index kLargestBlockTile = 256;    ///< The largest usual BLOCK_M, BLOCK_N or BLOCK_K.

// Listed, the likeliest first.

/// C or the last K tile is left out. These come first, since in a small GEMM many wrong loads only find zeros there.
/// They are in weight_search.cpp, which solves for the rest of their kind.
void add_omissions(const GemmTest& test, Mistakes& mistakes);
/// Codes read as another format, or with the other sign.
void add_format_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Inputs that lost bits on their way, or kept bits that the instruction drops.
void add_precision_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Scales and sparse indices from the wrong place.
void add_selection_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Float scales that are applied in the wrong way.
void add_scaling_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Quantized weights that are unpacked wrongly, or get the wrong scale or zero point.
void add_weight_mistakes(const GemmTest& test, Mistakes& mistakes);
/// D, or C, by the wrong rule.
void add_output_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Lanes that are absent, or that do or do not repeat others.
void add_lane_mistakes(const GemmTest& test, Mistakes& mistakes);
/// A and B loaded from the wrong addresses.
void add_load_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Reads of what lies next to an operand's entries: between a view's rows, beyond K, or at an offset that has wrapped.
void add_memory_mistakes(const GemmTest& test, Mistakes& mistakes);
/// An operand that is pre-shuffled or padded but read as plain, or the reverse.
void add_arrangement_mistakes(const GemmTest& test, Mistakes& mistakes);
/// Rules for D that concern other instructions than this one. They come last, as they often have another name here.
void add_borrowed_output_mistakes(const GemmTest& test, Mistakes& mistakes);

// Solved for, given the mistakes of the estimator's dataflow. An offer is checked by its receiver, which says whether
// to go on.

using MistakeSink = std::function<bool(const Mistake&)>;

/// Every permutation of the bits of D's row and column.
void search_output_bits(Estimator& estimator, const MistakeSink& offer);
/// Any map of the rows, or of the columns, that repeats.
void search_output_lines(Estimator& estimator, const MistakeSink& offer);
/// D from another address, or in another row and column.
void search_output_start(Estimator& estimator, const MistakeSink& offer);
/// Every permutation of the low index bits of one side's values and scales, as many bits as `effort` additions allow.
/// With `at_tile_origins` it goes by elements that no permutation within D's tiles moves.
void search_operand_bits(Estimator& estimator, int side, double effort, bool at_tile_origins, const MistakeSink& offer);
/// One permutation of the low index bits of both sides' scales.
void search_shared_scale_bits(Estimator& estimator, const MistakeSink& offer);
/// A factor on the products or on C, and k that count never or more than once.
void search_weights(Estimator& estimator, const MistakeSink& offer);
/// Any map of k that repeats, in one operand.
void search_k_map(Estimator& estimator, int side, const MistakeSink& offer);
/// Scales that are none of those given.
void search_unknown_scales(Estimator& estimator, const MistakeSink& offer);
/// An operand that is stored in one arrangement and read in another, neither of them plain.
void search_arrangements(Estimator& estimator, const MistakeSink& offer);
/// Any start or leading dimension, any XOR swizzle, a tile's padding, and lines from further off.
void search_addresses(Estimator& estimator, const MistakeSink& offer);
/// One K tile of one operand that holds another.
void search_stale_tile(Estimator& estimator, const MistakeSink& offer);
/// Where the values of a sparse operand count, for each pattern of a group of four.
void search_sparse_packing(Estimator& estimator, const MistakeSink& offer);

// What those files share.

/// The mistake `source`, applied to one loader of one side.
template <class Source>
[[nodiscard]] Mistake moving(PossibleCause cause, int side, Loader Side::* loader, const Source& source,
                             bool common = false) {
  return {std::move(cause),
          [=](Dataflow& flow) { flow.sides[side].*loader = (flow.sides[side].*loader).moved(source); }, common};
}
/// `source` gives the k that the side's kernel takes in place of each k, and repeats after `period`, a power of two.
[[nodiscard]] Mistake k_mismatch(int side, const std::function<Index(Index)>& source, Index period);
/// What each entry of the loader's line is multiplied by in this element of the product.
[[nodiscard]] std::vector<double> weights_of(Estimator& estimator, int side, Loader Side::* loader, Cell source);
/// Where the things of a list come from, when they are the wrong ones.
struct Selection {
  std::function<Index(Index)> source;
  Index period = 0;  ///< How much of it to show.
  bool common = false;

  /// Its start, for a list of `count` things.
  [[nodiscard]] std::string text(Index count) const {
    const std::string start = map_text(source, std::min(period, count));
    return period < count && !start.ends_with("...") ? start + " and so on" : start;
  }
};

/// The wrong choices among `count` things.
[[nodiscard]] std::vector<Selection> selections(Index count);
/// A way to get the value of each float scale wrong.
struct Rescaling {
  std::string how;  ///< Follows "The scales".
  const char* fix;
  std::function<double(double)> change;
  CauseKind kind = CauseKind::kScaleMisapplied;

  /// In f32.
  [[nodiscard]] Loader of(const Loader& scales) const;
};
/// For scales of this format.
[[nodiscard]] std::vector<Rescaling> rescalings(const Format& format);
/// What to do about scales from the wrong place.
[[nodiscard]] const char* scale_fix(const GemmTest& test);

/// What a kernel loads that takes the view for dense. `given` is its right loader, with as many entries.
[[nodiscard]] Loader read_as_dense(const ViewedMemory& view, const Loader& given, bool k_fastest);
[[nodiscard]] PossibleCause dense_reading_cause(const ViewedMemory& view, const Loader& given, bool k_fastest);
/// Where each entry comes from, if lines of `depth` entries are taken to start `pitch` apart.
[[nodiscard]] inline auto with_pitch(Index pitch, Index depth) {
  return [=](Coord at) { return Coord{(at.x * pitch + at.q) / depth, (at.x * pitch + at.q) % depth}; };
}
/// What a count of K's blocks comes to if it is rounded down or padded, or if the blocks have another size.
[[nodiscard]] std::vector<Index> wrong_pitches(Index blocks);

/// A kernel that takes the blocks of K to be shorter than they are runs past the end of each line's scales.
struct ShorterBlocks {
  /// What it finds there: the next line's, zeros beyond the array, or the last one again.
  enum class Beyond { kNextLine, kZeros, kLast };
  Index factor;
  Beyond beyond;

  /// One for each of the shorter blocks.
  [[nodiscard]] Loader of(const Loader& numbers) const;
  /// Follows "The scales". `block` is the right length.
  [[nodiscard]] std::string text(Index block) const;
};
/// None for kWholeSide.
[[nodiscard]] std::vector<ShorterBlocks> shorter_blocks(Index block);

/// The array is read or written from `offset` entries after its start.
[[nodiscard]] PossibleCause wrong_start(std::string_view array, std::string_view access, Index offset);
/// Each of the side's lines of the output holds the one that is `step` further on.
[[nodiscard]] PossibleCause shifted_lines(int side, Index step);
/// The side's lines from `end` on are its first ones again.
[[nodiscard]] PossibleCause wrapped_lines(int side, Index end);
/// Each side that has scales, and both if both have.
[[nodiscard]] std::vector<std::vector<int>> scaled_sides(const Dataflow& flow);
/// The side whose k can be moved singly: B, unless that is sparse.
[[nodiscard]] int dense_side(const GemmTest& test);
/// Both, unless one is sparse. Moving k in one or, inversely, in the other gives the same sum but not the same bits.
[[nodiscard]] std::vector<int> dense_sides(const GemmTest& test);

}  // namespace wavemma::diagnosis
