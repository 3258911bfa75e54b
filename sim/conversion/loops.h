#pragma once

#include "wavemma/sim/vector/vectorised.h"

namespace wavemma {

/// vectorised() for a body that captures by value. It runs on a copy, which the compiler knows that no store changes.
template <class Body>
auto vectorised_copy(const Body& body) {
  return vectorised([&] { return Body(body)(); });
}

}  // namespace wavemma
