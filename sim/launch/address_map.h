// The addresses that a kernel sees. None is the host's, so every access can be checked, and results do not depend on
// where the host put anything.
#pragma once

#include <cstdint>

namespace wavemma {

/// Each buffer starts in the middle of a window of its own, so that a stray address still names the buffer it left.
inline constexpr int kWindowBits = 38;
inline constexpr int kKernargWindow = 1;
inline constexpr int kDispatchWindow = 2;
inline constexpr int kFirstBufferWindow = 3;
inline constexpr int kFirstVariableWindow = 512;

[[nodiscard]] constexpr std::uint64_t window_address(std::uint64_t window) {
  return (window << kWindowBits) + (std::uint64_t{1} << (kWindowBits - 1));
}

/// The high halves of flat pointers to LDS and to private memory.
inline constexpr std::uint32_t kLdsAperture = 0x1000'0000;
inline constexpr std::uint32_t kPrivateAperture = 0x2000'0000;

}  // namespace wavemma
