#include "wavemma/io/operands/scale_use.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/io/tensors/on_host.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using enum Operand;

const std::optional<std::string>& stated_format(const GemmRequest& request, Operand operand) {
  static constexpr std::optional<std::string> kUnstated;
  if (is_scale(operand)) return operand == kScaleA ? request.scale_a_format : request.scale_b_format;
  if (operand == kA) return request.a_format;
  return operand == kB ? request.b_format : kUnstated;
}

/// What the request calls the operand, or else its tensor's type. Null if there is neither.
const Format* type_of(const GemmRequest& request, const OperandTensors& operands, Operand operand) {
  const std::optional<std::string>& stated = stated_format(request, operand);
  return stated ? &find_format(*stated) : operands[operand].format;
}

bool is_wide_float(const Format* format) { return format != nullptr && !format->is_integer() && format->width() > 8; }

/// Whether the tensor holds only powers of two: one, or one for every 16 or 32 k of each line.
bool holds_mx_scales(const Tensor& scales, const Tensor& values, bool k_is_last) {
  if (scales.entries() == 0 || values.shape.empty() || values.batches() == 0) return false;
  const auto by_line = [&](const Tensor& tensor) { return k_is_last ? tensor.matrix() : tensor.matrix().transposed(); };
  const MatrixView matrix = by_line(values);
  const MatrixView blocks = by_line(scales);
  const bool fits =
      blocks.rows == matrix.rows && (blocks.cols == (matrix.cols + 31) / 32 || blocks.cols == (matrix.cols + 15) / 16);
  if (!fits && blocks.rows * blocks.cols != 1) return false;
  const Tensor readable = on_host(scales);
  for (Index entry = 0; entry < scales.entries(); ++entry) {
    const Number scale = decode(*scales.format, readable.at(entry));
    if (!scale.is_nan() && (scale.negative || !std::has_single_bit(scale.significand))) return false;
  }
  return true;
}

/// Whether the scales are meant for a scaled instruction, though none is named.
bool are_mx_scales(const GemmRequest& request, const OperandTensors& operands) {
  if (request.scale_block || request.promote_k || request.scale_order || request.unfused_scales.value_or(false))
    return false;
  for (const Operand scale : {kScaleA, kScaleB}) {
    const Format* type = type_of(request, operands, scale);
    if (type != nullptr && type->width() <= 8) return true;
    if (stated_format(request, scale)) return false;
  }
  const Format* a = type_of(request, operands, kA);
  return a != nullptr && a->width() <= 8 && !a->is_integer() && request.target &&
         std::ranges::any_of(instructions_of(find_target(*request.target)), &Instruction::scaled) &&
         (!operands.has(kScaleA) || holds_mx_scales(operands[kScaleA], operands[kA], !request.transpose_a)) &&
         (!operands.has(kScaleB) || holds_mx_scales(operands[kScaleB], operands[kB], request.transpose_b));
}

/// An operand that only the kernel's ordinary instructions read. It keeps its type, as far as f32 holds that.
Tensor convert_outer_operand(const GemmRequest& request, GivenOperands& given, Operand operand, const Front& front) {
  const OperandSource source = given.source_of(operand, nullptr);
  Tensor tensor = std::exchange(given[operand], {});
  const Format* format = tensor.format;
  const bool takes_integers = operand == kB || operand == kZeroB;
  if (const std::optional<std::string>& stated = stated_format(request, operand)) {
    format = &find_format(*stated);
    if (holds_codes(tensor) && !format->is_integer()) tensor.untyped = true;
  } else if (takes_integers ? tensor.untyped : holds_codes(tensor)) {
    if (!source.how_to_name) throw Error(fmt::format("{} holds raw codes; name their format", source.label));
    throw Error(unnamed_codes_text(tensor, source, takes_integers ? &kU4 : &kE8m0));
  } else if (operand != kB && (*format == kF64 || format->is_integer())) {
    format = &kF32;
    if (takes_integers) return quantize(on_host(std::move(tensor)), kF32).values;
  }
  return convert_operand(std::move(tensor), *format, source.label, front, request.threads.value_or(0));
}

}  // namespace

ScaleUse scale_use(const GemmRequest& request, const OperandTensors& operands) {
  const bool scales_b = operands.has(kScaleB) || request.scale_b_format || request.scale_block;
  if (!scales_b && !operands.has(kScaleA) && !request.scale_a_format && !operands.has(kZeroB))
    return ScaleUse::kInstruction;
  const Format* multiplied = type_of(request, operands, kA);
  if (request.instruction) {
    const Operation operation =
        requested_operation({.target = request.target, .instruction = request.instruction, .wave = request.wave});
    if (operation.instruction->scaled() && !operands.has(kZeroB)) return ScaleUse::kInstruction;
    multiplied = operation.b;
  }
  const Format* b = type_of(request, operands, kB);
  const bool holds_weights = b != nullptr && b->is_integer() && b->width() <= 8;
  if (is_wide_float(multiplied) && (operands.has(kZeroB) || (scales_b && holds_weights))) return ScaleUse::kWeights;
  if (operands.has(kZeroB)) {
    throw Error(fmt::format("{} is for weights that become floats of 16 bits or more, but A is {}", mention("zero_b"),
                            multiplied != nullptr ? multiplied->name : "absent"));
  }
  return !request.instruction && are_mx_scales(request, operands) ? ScaleUse::kInstruction : ScaleUse::kSums;
}

GemmRequest for_instruction(GemmRequest request, ScaleUse use) {
  if (use == ScaleUse::kInstruction) return request;
  request.scale_a_format.reset();
  request.scale_b_format.reset();
  if (use == ScaleUse::kWeights) request.b_format.reset();
  return request;
}

ConvertedOperands convert_gemm_operands(const GemmRequest& request, GivenOperands given, const Front& front) {
  const ScaleUse use = scale_use(request, given);
  if (use == ScaleUse::kInstruction) return convert_operands(request, std::move(given), front);
  const bool scales_sums = use == ScaleUse::kSums || given.has(kScaleA);
  OperandTensors outer;
  for (const Operand operand : {kB, kC, kScaleA, kScaleB, kZeroB}) {
    if (!given.has(operand) || (operand == kB && use != ScaleUse::kWeights) || (operand == kC && !scales_sums))
      continue;
    outer[operand] = convert_outer_operand(request, given, operand, front);
  }
  ConvertedOperands converted = convert_operands(for_instruction(request, use), std::move(given), front);
  for (const Operand operand : kGemmOperands) {
    if (outer.has(operand)) converted[operand] = std::move(outer[operand]);
  }
  return converted;
}

}  // namespace wavemma
