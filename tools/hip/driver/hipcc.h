// hipcc over clang 22: it adds the headers, the device libraries and wavemma's runtime.
#pragma once

#include <span>
#include <string>

namespace wavemma {

/// Returns clang's exit status. Throws MissingPart if clang or the runtime is absent.
[[nodiscard]] int run_as_hipcc(std::span<const std::string> arguments);

}  // namespace wavemma
