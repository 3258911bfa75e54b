// ROCm's device libraries: ocml for maths, ockl for printf and the like, and the small `oclc_` files that configure
// them.
//
// clang's driver would link them itself, but it refuses a set that is older than the target, as Debian's is.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "wavemma/sim/launch/compiler/code_target.h"

namespace wavemma {

/// The folder of `rocm`, of WAVEMMA_DEVICE_LIBS, of an installed ROCm or of Debian's package: the first that applies.
[[nodiscard]] std::optional<std::filesystem::path> find_device_libraries(const std::string& rocm);

/// Those to link, configured for `options.flags`. None if there are no libraries.
[[nodiscard]] std::vector<std::filesystem::path> device_library_files(const CodeTarget& target,
                                                                      const HipOptions& options);
/// The flags that link them.
[[nodiscard]] Flags device_library_flags(const CodeTarget& target, const HipOptions& options);

/// The same flags, with the libraries made part of the recipe's context.
[[nodiscard]] Flags add_device_libraries(CodeRecipe& recipe, const CodeTarget& target, const HipOptions& options);

/// If the linker's message is about a function of these libraries, throws MissingPart, which says how to get it.
void diagnose_device_libraries(std::string_view message, std::string_view name, const HipOptions& options);

}  // namespace wavemma
