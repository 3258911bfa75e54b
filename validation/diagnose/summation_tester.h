// Trying summations of one dataflow against the output's bits: on a few elements, and then on a block of them.
#pragma once

#include <optional>

#include "wavemma/validation/diagnose/search.h"
#include "wavemma/validation/diagnose/summations/summations.h"

namespace wavemma::diagnosis {

/// Thousands of summations are tried, and each gives the last bit of an element with a chance of about one half.
inline constexpr Index kFewestWitnesses = 12;

enum class Effort {
  kGlance,  ///< One of several GEMMs that the kernel may have computed. K is not split.
  kQuick,   ///< Other tests are to follow.
  kFull,    ///< A pass depends on it.
};

struct OpenSearch {
  std::optional<Summation> found;
  bool gave_up = false;  ///< The effort was spent before the choices were.
};

/// Seeks the summation of a right kernel that differs from the user's only in the open choices, and gives all of the
/// output. The elements on which near misses fail join the sample.
[[nodiscard]] OpenSearch search_open_summations(GemmTest& test, const OpenChoices& open, Effort effort);

class SummationTester {
 public:
  /// Keeps references to both.
  SummationTester(const GemmTest& test, const Dataflow& flow);

  [[nodiscard]] bool reproduces(const Summation& summation);
  /// On all of the output.
  [[nodiscard]] bool reproduces_all(const Summation& summation);
  /// For a summation that does: whether enough elements tell it from the user's, and from other likely ones.
  [[nodiscard]] bool singles_out(const Summation& summation);
  /// The first summation that reproduces the block, of as many as a problem of this size can afford.
  [[nodiscard]] std::optional<Summation> find(Scope scope);
  /// A 16-bit running sum that gives the bits of the block, or else of nearly all of it.
  [[nodiscard]] std::optional<Hypothesis> find_short_sum(bool seek_bits);
  /// The products that have been computed so far.
  [[nodiscard]] double spent() const { return products_; }
  [[nodiscard]] std::span<const Cell> witnesses() const { return witnesses_; }

 private:
  [[nodiscard]] const Replay& block();
  /// The first rows and columns, with about this many elements, and the sample's.
  [[nodiscard]] Grid grid_of(double outputs) const;
  /// Remembers the elements on which it does not.
  [[nodiscard]] bool reproduces_on(const Replay& replay, const Summation& summation,
                                   const std::function<bool(double)>& progress = {});
  void add_witnesses(const ElementMask& unequal);

  const GemmTest& test_;
  const Dataflow& flow_;
  /// The elements that the last summations to get as far as the block failed on. Others are likely to fail there too.
  std::vector<Cell> witnesses_;
  std::optional<Replay> few_;
  std::optional<Replay> block_;
  double products_ = 0;
};

}  // namespace wavemma::diagnosis
