// The GEMMs of kernels/ as code objects, against `gemm` with their schedules.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavemma/validation/compare/comparison.h"
#include "wavemma/validation/device/launcher.h"

namespace wavemma {

/// The kernels that the target can run. The functions below throw Error for any other name.
[[nodiscard]] std::vector<std::string> gemm_names(const Target& target);

/// The code object.
[[nodiscard]] std::string compile_gemm(const Target& target, const std::string& name, int code_object_version);

/// Tells whether a code object from another machine has this release's source, and so its parameters.
[[nodiscard]] std::string gemm_source_digest(const Target& target, const std::string& name);

/// Runs it on random data, over several workgroups and K tiles. A model replaces the instruction's own arithmetic.
[[nodiscard]] Comparison cross_check_gemm(const Launcher& launcher, const Target& target, const std::string& name,
                                          std::uint64_t seed, const Arithmetic* model = nullptr);

}  // namespace wavemma
