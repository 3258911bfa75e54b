// What was computed, in a line of text.
#pragma once

#include <string>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// `gfx942 v_mfma_f32_16x16x16_bf16, wave64`.
[[nodiscard]] std::string describe_operation(const Operation& operation);
/// The schedule and the epilogue in a few words.
[[nodiscard]] std::string describe_schedule(const Operation& operation, const GemmOptions& options);
/// `arithmetic measured (model cdna3), layout published`.
[[nodiscard]] std::string describe_evidence(const Datapath& datapath, const Evidence& evidence);

}  // namespace wavemma
