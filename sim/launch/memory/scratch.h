#pragma once

#include <vector>

#include "wavemma/sim/launch/memory/access.h"

namespace wavemma::engine {

/// The private memory of a wave's lanes. It starts as zeros, and takes room only as far as it is used.
class Scratch {
 public:
  /// `limit` is the bytes that each lane may use.
  void reset(std::uint64_t limit);
  /// Addresses are offsets in the lane's own part.
  void locate(Wave& wave, Access& access);

 private:
  void grow(std::uint64_t bytes, int lanes);

  std::vector<std::byte> bytes_;
  std::uint64_t stride_ = 0;
  std::uint64_t limit_ = 0;
};

}  // namespace wavemma::engine
