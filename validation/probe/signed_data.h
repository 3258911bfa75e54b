// Tests a kernel against the f64 product on signed data of full precision. Stripes hold only small positive integers,
// which an activation, a lost sign or a narrowed operand leaves as they are.
//
// The kernel's arithmetic is not known, and it may round its sums to 16 bits. That would hide a narrowed operand in a
// whole sum, so outputs of one product are tested first. They also show whether sums pass through 16 bits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wavemma/validation/probe/subject.h"

namespace wavemma::probing {

struct ValueFault {
  std::vector<Cell> wrong;  ///< In row-major order.
  std::vector<std::string> observations;
};

/// Nothing if rounding explains every output.
[[nodiscard]] std::optional<ValueFault> find_value_fault(Subject& subject);

}  // namespace wavemma::probing
