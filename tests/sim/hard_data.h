// Seeded operands that reach the corners of the arithmetic.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "wavemma/validation/patterns/patterns.h"

namespace wavemma::test {

enum class Mix {
  kOrdinary,  ///< Finite values of moderate size, with all their bits.
  /// Each row of A and column of B has a character of its own: zeros, subnormals, few bits (which make ties), pairs
  /// that cancel, all bits set, a narrow or the widest spread of exponents, infinities and NaNs. C is near the
  /// products, far above or below them, or special.
  kHard,
  /// One such character for all of A, one for B and one for C, seldom with infinities or NaNs. A tile goes to one
  /// kernel as a whole, so only this reaches the faster ones, and both sides of the borders between them.
  kAlike,
};

[[nodiscard]] GemmData make_problem(const Operation& op, Index m, Index n, Index k, Mix mix, std::uint64_t seed);

/// Equal in every bit; otherwise says where they first differ.
[[nodiscard]] testing::AssertionResult same_bits(const MatrixView& got, const MatrixView& expected);

}  // namespace wavemma::test
