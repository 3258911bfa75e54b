// Reads the terms of wrong outputs.
//
// If B is zero but for one row, an output usually holds one term. With ones everywhere it is then that term's weight.
// When a factor's entries spell one digit of their own positions instead, it tells which entry the term reads.
#pragma once

#include <string>
#include <vector>

#include "wavemma/validation/probe/stripes.h"

namespace wavemma::probing {

/// The map of a kernel that computes A x B.
[[nodiscard]] ProductMap plain_map(const Subject& subject);

/// Terms count as known only if they give an output's value on fresh data.
[[nodiscard]] ProductMap read_map(Subject& subject, const Mismatches& mismatches);

/// How the map differs from that of A x B, a sentence each.
[[nodiscard]] std::vector<std::string> describe_map(const ProductMap& map);

/// index_list_text, cut short if it would fill more than a few lines.
[[nodiscard]] std::string short_list(std::span<const Index> list);

}  // namespace wavemma::probing
