// RDNA3 holds a copy of A and of B in every group of 16 lanes, and an output takes both from its own group.
#pragma once

#include "wavemma/layouts/registers.h"

namespace wavemma {

enum class Copies {
  kEqual,      ///< As AMD's guide demands. Also where there is one copy.
  kReordered,  ///< Each group has its own order of k, the same in A and in B. rocWMMA feeds every product so.
  kDifferent,
};

/// The registers must have the operands' sizes.
[[nodiscard]] Copies compare_copies(const Operation& operation, const std::uint32_t* a, const std::uint32_t* b);

}  // namespace wavemma
