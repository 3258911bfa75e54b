#pragma once

#include <bit>
#include <cstdint>

namespace wavemma {

/// How many bits number this many things: ceil(log2 count), and 0 for one or none.
[[nodiscard]] constexpr int bits_for(std::int64_t count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

}  // namespace wavemma
