#pragma once

#include <cstddef>
#include <vector>

namespace wavemma {

/// The longest sweeps take all their subjects in an ordinary build, and every seventh under ASan, which makes them
/// ten times slower.
#ifdef WAVEMMA_SANITIZED
inline constexpr int kSampleStride = 7;
#else
inline constexpr int kSampleStride = 1;
#endif

template <class Subject>
std::vector<Subject> sample_of(const std::vector<Subject>& all) {
  std::vector<Subject> some;
  for (std::size_t at = 0; at < all.size(); at += kSampleStride) some.push_back(all[at]);
  return some;
}

}  // namespace wavemma
