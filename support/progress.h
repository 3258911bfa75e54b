#pragma once

#include <functional>
#include <stdexcept>

namespace wavemma {

/// Long work calls this on the calling thread, many times a second, with the fraction done. If it returns false, the
/// work throws Cancelled. It may be empty.
using Progress = std::function<bool(double)>;

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace wavemma
