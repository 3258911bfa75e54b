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
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/screen.h"

namespace wavemma::diagnosis {

using Mistakes = std::vector<Mistake>;

// Listed, the likeliest first.

/// Codes read as another format, or with the other sign.
void add_format_mistakes(const Scene& scene, Mistakes& mistakes);
/// Inputs that lost bits on their way, or kept bits that the instruction drops.
void add_precision_mistakes(const Scene& scene, Mistakes& mistakes);
/// Scales and sparse indices from the wrong place.
void add_selection_mistakes(const Scene& scene, Mistakes& mistakes);
/// D, or C, by the wrong rule.
void add_output_mistakes(const Scene& scene, Mistakes& mistakes);
/// Lanes that are absent, or that do or do not repeat others.
void add_lane_mistakes(const Scene& scene, Mistakes& mistakes);
/// A and B loaded from the wrong addresses.
void add_load_mistakes(const Scene& scene, Mistakes& mistakes);
/// Rules for D that concern other instructions than this one. They come last, as they often have another name here.
void add_borrowed_output_mistakes(const Scene& scene, Mistakes& mistakes);

// Solved for, given the mistakes of the screen's story. An offer is checked by its receiver, which says whether to go
// on.

using Offer = std::function<bool(const Mistake&)>;

/// Every permutation of the bits of D's row and column.
void search_output_bits(Screen& screen, const Offer& offer);
/// Any map of the rows, or of the columns, that repeats.
void search_output_lines(Screen& screen, const Offer& offer);
/// Every permutation of the low index bits of one side's values and scales, as many bits as `effort` additions allow.
/// With `at_tile_origins` it goes by elements that no permutation within D's tiles moves.
void search_operand_bits(Screen& screen, int side, double effort, bool at_tile_origins, const Offer& offer);
/// One permutation of the low index bits of both sides' scales.
void search_shared_scale_bits(Screen& screen, const Offer& offer);
/// A factor on the products or on C, and k that count never or more than once.
void search_weights(Screen& screen, const Offer& offer);
/// Any map of k that repeats, in one operand.
void search_k_map(Screen& screen, int side, const Offer& offer);
/// Scales that are none of those given.
void search_unknown_scales(Screen& screen, const Offer& offer);

// What those files share.

/// The mistake `source`, applied to one feed of one side.
template <class Source>
[[nodiscard]] Mistake moving(PossibleCause cause, int side, Feed Side::* feed, const Source& source,
                             bool common = false) {
  return {std::move(cause), [=](Story& story) { story.sides[side].*feed = (story.sides[side].*feed).moved(source); },
          common};
}
/// `source` gives the k that the side's kernel takes in place of each k, and repeats after `period`, a power of two.
[[nodiscard]] Mistake k_mismatch(int side, const std::function<Index(Index)>& source, Index period);
/// The side whose k can be moved singly: B, unless that is sparse.
[[nodiscard]] int dense_side(const Scene& scene);
/// Both, unless one is sparse. Moving k in one or, inversely, in the other gives the same sum but not the same bits.
[[nodiscard]] std::vector<int> dense_sides(const Scene& scene);

}  // namespace wavemma::diagnosis
