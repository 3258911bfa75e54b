// What a GEMM's scales are for, and its operands in the formats that follow from that. See docs/scales.md.
#pragma once

#include "wavemma/io/operands/requested.h"

namespace wavemma {

enum class ScaleUse {
  kInstruction,  ///< The instruction takes them, or there are none.
  kSums,         ///< The kernel multiplies its sums by them.
  kWeights,      ///< B holds integers, which the kernel dequantizes with scale_b and zero_b.
};

/// By the instruction if the request names one, and otherwise by the types and shapes of the operands.
[[nodiscard]] ScaleUse scale_use(const GemmRequest& request, const OperandTensors& operands);

/// The request without the formats of operands that the instruction never sees.
[[nodiscard]] GemmRequest for_instruction(GemmRequest request, ScaleUse use);

/// convert_operands for a GEMM whose instruction is named. Weights stay quantized.
[[nodiscard]] ConvertedOperands convert_gemm_operands(const GemmRequest& request, GivenOperands given,
                                                      const Front& front);

}  // namespace wavemma
