#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace wavemma {

/// In lower-case hex, as `sha256sum` prints it.
[[nodiscard]] std::string sha256(std::span<const std::byte> bytes);
[[nodiscard]] inline std::string sha256(std::string_view text) { return sha256(std::as_bytes(std::span(text))); }

}  // namespace wavemma
