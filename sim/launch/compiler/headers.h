// Where <hip/...> comes from: the built-in headers or those of one ROCm, and never from two places at once.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "wavemma/sim/launch/compiler/code_target.h"

namespace wavemma {

/// The files of compat/, by the names that include them.
[[nodiscard]] std::span<const EmbeddedFile> compatibility_headers();

struct HeaderSetup {
  Flags flags;
  FileSet files;  ///< To be written into the scratch folder before clang runs.
};

/// For compiling the HIP file `source`, in host and device passes alike. `scratch` is a folder, and ends in `/`.
/// The flags include those of user_preprocessor_flags. `built_in` is a folder with the built-in headers, if one is at
/// hand.
[[nodiscard]] HeaderSetup hip_header_setup(const std::string& source, const CodeTarget& target,
                                           const HipOptions& options, const std::string& scratch,
                                           const std::string& built_in = {});

/// -I and -D for the options' folders and definitions. Throws Error for one that cannot be meant.
[[nodiscard]] Flags user_preprocessor_flags(const HipOptions& options);

/// If clang's message says that a <hip/...> header was not found among the built-in ones, throws Error with one line.
void diagnose_hip_header(std::string_view message, const HipOptions& options);

}  // namespace wavemma
