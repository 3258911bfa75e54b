// The instruction that a GEMM kernel for a target would usually be built from.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wavemma/isa/instruction.h"

namespace wavemma {

struct WantedTypes {
  /// Formats, by any name that find_format takes. `fp8` and `bf8` mean the target's own, FNUZ or OCP.
  std::string a;
  std::string b;
  bool sparse = false;
  int scale_block = 0;      ///< 0 for an instruction without scales.
  std::optional<int> wave;  ///< HIP's default for the target if absent.
};

/// Among the real one-block 16x16 instructions that read these types as they are and accumulate in f32, f64 or i32, the
/// one with the longest K; of two such, the one with fixed types. Throws Error, with the target's types, if there is
/// none.
[[nodiscard]] const Instruction& usual_instruction(const Target& target, const WantedTypes& types);

}  // namespace wavemma
