#pragma once

namespace wavemma {

/// Which implementation computes a result. Their bits are equal; only their speed differs.
enum class Path {
  kVector,
  kScalar,  ///< The definition in arithmetic/, for every element.
};

}  // namespace wavemma
