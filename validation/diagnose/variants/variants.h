// Right kernels that are not one chain of the user's instruction, and so may lie outside its rounding.
#pragma once

#include <optional>

#include "wavemma/validation/diagnose/gemm_test.h"

namespace wavemma::diagnosis {

/// What the kernel is and what precision that costs, if the output is shown to be that of one of these.
[[nodiscard]] std::optional<Diagnosis> recognise_variant(const GemmTest& test, const OpenChoices& open);

/// Operands that are widened, cut into pieces or dequantized in another way: other_operands.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_other_operands(const GemmTest& test, const OpenChoices& open);
/// A split K whose parts are stored in 16 bits, and perhaps added in them in any order: split_k.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_narrow_parts(const GemmTest& test, const OpenChoices& open);
/// A named split K whose parts are added in f32, in any order: split_k.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_wide_atomics(const GemmTest& test, const OpenChoices& open);

/// Over the sample: the root mean square of the output's distance from the dataflow, over that of the sums' sizes.
[[nodiscard]] double distance_from(const GemmTest& test, const Dataflow& flow);

}  // namespace wavemma::diagnosis
