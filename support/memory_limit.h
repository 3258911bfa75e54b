#pragma once

#include <cstdint>

namespace wavemma {

/// The bytes that this process can hope for: the least of the machine's memory, its container's, and `ulimit -v`.
[[nodiscard]] std::int64_t memory_limit();

}  // namespace wavemma
