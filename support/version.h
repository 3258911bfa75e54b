#pragma once

#include <string_view>

namespace wavemma {

/// The library's version, as in `0.1.0`.
[[nodiscard]] std::string_view version();

}  // namespace wavemma
