// The folder `hip` that comes with the program: bin/, include/ and lib/, as in a ROCm.
#pragma once

#include <filesystem>
#include <string_view>

namespace wavemma {

inline constexpr std::string_view kHipLibrary = "lib/libamdhip64.so.7";
inline constexpr std::string_view kOlderHipLibrary = "lib/libamdhip64.so.6";

/// Throws MissingPart if it was not built.
[[nodiscard]] std::filesystem::path hip_root();

}  // namespace wavemma
