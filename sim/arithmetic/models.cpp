#include "wavemma/sim/arithmetic/models.h"

#include <fmt/format.h>

#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

std::span<const Arithmetic> arithmetic_models() {
  // clang-format off
  static const std::vector<Arithmetic> models{
      {.name = "exact", .summary = "the exact sum of an instruction's products and C, rounded once",
       .algorithm = ExactStep{}, .nans = NanRule::kPositiveQuiet},
      {.name = "fma", .summary = "a chain of fused multiply-adds",
       .step_length = 1, .algorithm = ExactStep{}},

      {.name = "cdna1", .summary = "exact steps of 4 products",
       .step_length = 4, .algorithm = ExactStep{.keeps_negative_zero = false}},
      {.name = "cdna1-bf16", .summary = "exact steps of 2 products",
       .step_length = 2, .algorithm = ExactStep{.keeps_negative_zero = false}},
      {.name = "cdna2", .summary = "steps of 4 products in a tree of flushed f32 additions",
       .step_length = 4, .algorithm = FlushedTreeStep{}},
      {.name = "cdna2-bf16", .summary = "steps of 2 products in a tree of flushed f32 additions",
       .step_length = 2, .algorithm = FlushedTreeStep{}},
      {.name = "cdna3", .summary = "steps of 8 products aligned to 24 bits",
       .step_length = 8, .algorithm = AlignedStep{}},
      {.name = "cdna3-xf32", .summary = "steps of 4 products aligned to 24 bits",
       .step_length = 4, .algorithm = AlignedStep{}},
      {.name = "cdna3-fp8", .summary = "steps of 16 products aligned to 24 bits, even and odd apart",
       .step_length = 16, .algorithm = AlignedStep{.groups = 2, .interleaved = true, .accumulator_cutoff = 25}},
      {.name = "cdna4-fp8", .summary = "steps of 16 products aligned to 13 bits in groups of 8",
       .step_length = 16,
       .algorithm = AlignedStep{.groups = 2, .product_bits = 13, .accumulator_cutoff = 25, .products_overflow = false}},
      {.name = "cdna4-f6f4", .summary = "steps of 32 products aligned to 13 bits in groups of 8",
       .step_length = 32,
       .algorithm = AlignedStep{.groups = 4, .product_bits = 13, .accumulator_cutoff = 25, .products_overflow = false}},
      {.name = "cdna4-fma", .summary = "a chain of fused multiply-adds in which NaNs keep their payloads",
       .step_length = 1, .algorithm = ExactStep{}, .nans = NanRule::kPropagated},
      {.name = "cdna5", .summary = "one rounding of the whole sum per instruction",
       .algorithm = ExactStep{}, .nans = NanRule::kPositiveQuiet},
      {.name = "cdna5-f32", .summary = "a chain of fused multiply-adds",
       .step_length = 1, .algorithm = ExactStep{}, .nans = NanRule::kPositiveQuiet},

      {.name = "rdna3", .summary = "steps of 2 products added in ones' complement",
       .step_length = 2, .algorithm = OnesComplementStep{}, .nans = NanRule::kRdna},
      {.name = "rdna4", .summary = "steps of 4 products floored in pairs",
       .step_length = 4, .algorithm = FlooredStep{}, .nans = NanRule::kRdna},
      {.name = "rdna4-fp8", .summary = "steps of 8 products floored in groups of 4",
       .step_length = 8, .algorithm = FlooredStep{}, .nans = NanRule::kRdnaFp8},

      {.name = "integer", .summary = "the exact sum; it wraps, or saturates once per instruction",
       .algorithm = IntegerStep{}},
      {.name = "integer-2", .summary = "the exact sum; it wraps, or saturates after every 2 products",
       .step_length = 2, .algorithm = IntegerStep{}},
      {.name = "integer-4", .summary = "the exact sum; it wraps, or saturates after every 4 products",
       .step_length = 4, .algorithm = IntegerStep{}},
      {.name = "integer-8", .summary = "the exact sum; it wraps, or saturates after every 8 products",
       .step_length = 8, .algorithm = IntegerStep{}},
      {.name = "integer-16", .summary = "the exact sum; it wraps, or saturates after every 16 products",
       .step_length = 16, .algorithm = IntegerStep{}},
  };
  // clang-format on
  return models;
}

const Arithmetic& find_arithmetic(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Arithmetic& model : arithmetic_models()) {
    if (model.name == to_lower(name)) return model;
    names.emplace_back(model.name);
  }
  throw Error(fmt::format("unknown arithmetic model '{}'; the models are {}", name, fmt::join(names, ", ")));
}

}  // namespace wavemma
