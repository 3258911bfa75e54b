// Right kernels that are not one chain of the user's instruction, and so may lie outside its rounding.
#pragma once

#include <optional>

#include "wavemma/validation/diagnose/variants/part_orders.h"

namespace wavemma::diagnosis {

/// What the kernel is and what precision that costs, if the output is shown to be that of one of these.
[[nodiscard]] std::optional<Diagnosis> recognise_variant(const GemmTest& test, const OpenChoices& open);

/// Each tile of D has a split of its own, whose parts are added in 16 bits: stream_k.cpp. These tiles may be few, so
/// this wants a wrong element at the front of the sample.
[[nodiscard]] std::optional<Diagnosis> recognise_stream_k(const GemmTest& test, const OpenChoices& open);

// What recognise_variant tries.

/// Operands that are widened, cut into pieces or dequantized in another way: other_operands.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_other_operands(const GemmTest& test, const OpenChoices& open);
/// A split K whose parts are stored in 16 bits, and perhaps added in them in any order, or a product that is rounded
/// before C is added: split_k.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_narrow_parts(const GemmTest& test, const OpenChoices& open);
/// The same, with weights that are dequantized in another way. Only if it is right: other_operands.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_parts_of_other_weights(const GemmTest& test, const OpenChoices& open);
/// A named split K whose parts are added in f32, in any order: split_k.cpp.
[[nodiscard]] std::optional<Diagnosis> recognise_wide_atomics(const GemmTest& test, const OpenChoices& open);

// What those files share.

inline constexpr const char* kNarrowPartsFix = "Expect that error, or keep the parts in f32 until they are added.";

/// Whether the instruction is of a kind that has variants, and the output near enough to the product.
[[nodiscard]] bool may_be_variant(const GemmTest& test);
/// Whether the output has 16 bits, and is no further from the product than their atomic additions take it.
[[nodiscard]] bool may_have_atomics(const GemmTest& test);
/// The verdict on an output that has passed fit_orders.
[[nodiscard]] Diagnosis unordered_parts(const GemmTest& test, const PossibleCause& cause, const OrderResult& orders);
/// Over the sample: the root mean square of the output's distance from the dataflow, over that of the sums' sizes.
[[nodiscard]] double distance_from(const GemmTest& test, const Dataflow& flow);

}  // namespace wavemma::diagnosis
