// Seeded operands for a whole request: a pattern's, and the float scales or quantized weights that it asks for.
#pragma once

#include <map>

#include "wavemma/sim/gemm/request.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// The formats of the operands that only the kernel's ordinary instructions read.
using OuterFormats = std::map<Operand, const Format*>;

struct SeededGemm {
  Datapath datapath;
  OuterFormats outer;
};

/// Picks the instruction if the request names none. A scale block asks for f32 scales, or with an integer B beside a
/// floating-point A for weights, whose scales have A's format.
[[nodiscard]] SeededGemm seeded_gemm(const GemmRequest& request, const Front& front);

/// Throws Error as generate_gemm does, and for a pattern whose promise the outer operands would break.
[[nodiscard]] OperandTensors seeded_operands(const SeededGemm& gemm, const GemmSize& size,
                                             const PatternOptions& pattern, const GemmOptions& options);

}  // namespace wavemma
