#include "wavemma/validation/problem/seeded_operands.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/io/operands/scale_use.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

/// A number for each block of the operand's matrix. As in the patterns, words are counted by line and then along it.
Matrix seeded_blocks(Operand operand, const Format& format, const GemmSize& size, const ScaleBlock& block,
                     Random seed) {
  const auto count = [](Index side, Index length) { return (side + length - 1) / length; };
  const bool by_row = operand == Operand::kScaleA || operand == Operand::kC;
  const Index lines = by_row ? count(size.m, block.m) : count(size.n, block.n);
  const Index length = operand == Operand::kC ? size.n : count(size.k, block.k);
  const RandomValues values(format);
  Matrix matrix(format, lines, length);
  for (Index line = 0; line < lines; ++line) {
    for (Index along = 0; along < length; ++along) {
      const Random word = seed[static_cast<Index>(operand)][line][along];
      matrix.set(line, along, is_scale(operand) ? random_scale(format, word) : values(word));
    }
  }
  return by_row ? std::move(matrix) : Matrix(matrix.view().transposed());
}

}  // namespace

SeededGemm seeded_gemm(const GemmRequest& request, const Front& front) {
  const GemmRequest named = with_instruction(request, {}, front);
  const ScaleUse use = scale_use(named, {});
  SeededGemm gemm{requested_datapath(for_instruction(named, use))};
  if (use == ScaleUse::kInstruction) return gemm;
  const Operation& operation = gemm.datapath.operation;
  if (!request.scale_block) {
    throw Error(fmt::format("{} takes no scales of its own; for float scales, state their blocks with {}",
                            operation.instruction->mnemonic, mention("scale_block")));
  }
  const auto scale_format = [](const std::optional<std::string>& name, const Format& usual) {
    const Format& format = name ? find_format(*name) : usual;
    if (format.is_integer() || format.width() > 32 || format.exponent_bits < 4 || format == kXf32)
      throw Error(fmt::format("scales cannot be made in {}; give f32, f16, bf16 or e8m0", format.name));
    return &format;
  };
  if (use == ScaleUse::kSums) {
    gemm.outer = {{Operand::kScaleA, scale_format(request.scale_a_format, kF32)},
                  {Operand::kScaleB, scale_format(request.scale_b_format, kF32)}};
    return gemm;
  }
  if (request.scale_a_format) throw Error(mention("scale_a_format") + " cannot be used with quantized weights");
  const Format& weights = find_format(*request.b_format);
  gemm.outer = {
      {Operand::kB, &weights},
      {Operand::kScaleB, scale_format(request.scale_b_format, operation.a->width() == 16 ? *operation.a : kF32)}};
  if (!weights.is_signed) gemm.outer[Operand::kZeroB] = &weights;
  return gemm;
}

OperandTensors seeded_operands(const SeededGemm& gemm, const GemmSize& size, const PatternOptions& pattern,
                               const GemmOptions& options) {
  if (!gemm.outer.empty() && (pattern.pattern == Pattern::kLayout || pattern.pattern == Pattern::kExact)) {
    throw Error(fmt::format("the {} pattern cannot be used with {}; use random or edges", name_of(pattern.pattern),
                            mention("scale_block")));
  }
  OperandTensors tensors = to_tensors(generate_gemm(gemm.datapath.operation, size, pattern, options));
  OuterFormats outer = gemm.outer;
  if (!outer.empty() && gemm.datapath.d->is_integer()) outer[Operand::kC] = &kF32;
  for (const auto& [operand, format] : outer) {
    const bool has_blocks = operand != Operand::kB && operand != Operand::kC;
    const ScaleBlock block = has_blocks ? options.schedule.scaling.block : ScaleBlock{1, 1, 1};
    tensors[operand] = to_tensor(seeded_blocks(operand, *format, size, block, Random{pattern.seed}));
  }
  return tensors;
}

}  // namespace wavemma
