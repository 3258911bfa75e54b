// Trying summations of one story against the output's bits: on a few elements, and then on a block of them.
#pragma once

#include <optional>

#include "wavemma/validation/diagnose/search.h"
#include "wavemma/validation/diagnose/summations/summations.h"

namespace wavemma::diagnosis {

class Trial {
 public:
  /// Keeps references to both.
  Trial(const Scene& scene, const Story& story);

  [[nodiscard]] bool reproduces(const Summation& summation);
  /// The first summation that does, of as many as a problem of this size can afford.
  [[nodiscard]] std::optional<Summation> find(Reach reach);
  /// A 16-bit running sum that gives the bits of the block, or else of nearly all of it.
  [[nodiscard]] std::optional<Account> find_short_sum(bool seek_bits);

 private:
  [[nodiscard]] const Replay& block();

  const Scene& scene_;
  const Story& story_;
  /// The elements that the last summation to get as far as the block failed on. Others are likely to fail there too.
  std::optional<Replay> few_;
  std::optional<Replay> block_;
  double products_ = 0;  ///< Spent so far.
};

}  // namespace wavemma::diagnosis
