#include "wavemma/io/operands/requested.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/io/operands/scale_use.h"
#include "wavemma/isa/lookup/usual.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using enum Operand;

/// 0 without scales; else 32, unless their shape fits 16 alone.
int scale_block_of(const GemmRequest& request, const OperandTensors& operands) {
  if (!operands.has(kScaleA) && !operands.has(kScaleB) && !request.scale_a_format && !request.scale_b_format) return 0;
  const auto along_k = [&](Operand operand, bool k_is_last) {
    const std::vector<Index>& shape = operands[operand].shape;
    const std::size_t from_last = k_is_last ? 0 : 1;
    return shape.size() > from_last ? shape.rbegin()[from_last] : 1;
  };
  const Index blocks = std::max(along_k(kScaleA, !request.transpose_a), along_k(kScaleB, request.transpose_b));
  const Index k = along_k(kA, !request.transpose_a);
  return blocks > (k + 31) / 32 && blocks == (k + 15) / 16 ? 16 : 32;
}

WantedTypes wanted_types(const GemmRequest& request, const OperandTensors& operands) {
  const auto type_of = [&](Operand operand, const std::optional<std::string>& other_format) {
    return operands.has(operand) ? std::string(operands[operand].format->name) : other_format.value_or("f16");
  };
  const ScaleUse use = scale_use(request, operands);
  WantedTypes types{.a = request.a_format.value_or(type_of(kA, request.b_format)),
                    .b = request.b_format.value_or(type_of(kB, request.a_format)),
                    .sparse = operands.has(kIndex),
                    .scale_block = use == ScaleUse::kInstruction ? scale_block_of(request, operands) : 0,
                    .wave = requested_wave(request)};
  if (use == ScaleUse::kWeights) types.b = types.a;
  if (request.swap_operands.value_or(false)) std::swap(types.a, types.b);
  return types;
}

const Instruction& usual_for(const GemmRequest& request, const GivenOperands& operands) {
  if (!request.target) throw Error(fmt::format("name an instruction, or a target with {}", mention("target")));
  const Target& target = find_target(*request.target);
  const WantedTypes types = wanted_types(request, operands);
  try {
    return usual_instruction(target, types);
  } catch (const Error& error) {
    // Unsigned integers that no instruction reads may be raw codes.
    for (const auto& [operand, stated] : {std::pair{kA, request.a_format}, {kB, request.b_format}}) {
      if (stated || !operands.source_of || !holds_codes(operands[operand])) continue;
      const OperandSource source = operands.source_of(operand, nullptr);
      if (!source.how_to_name) continue;
      throw Error(fmt::format("{}. {}", error.what(), unnamed_codes_text(operands[operand], source)));
    }
    if (types.scale_block == 0) throw;
    throw Error(
        fmt::format("{}. To apply the scales to the sums of an instruction that takes none, state their blocks with {}",
                    error.what(), mention("scale_block")));
  }
}

}  // namespace

std::string_view requested_target(const GemmRequest& request) {
  return request.target ? find_target(*request.target).name : "";
}

std::optional<int> requested_wave(const GemmRequest& request) {
  return chosen_wave(request.target.value_or(""), request.wave);
}

std::optional<Arithmetic> requested_arithmetic(const GemmRequest& request) {
  if (!request.arithmetic) return std::nullopt;
  return request.loaded_arithmetic ? *request.loaded_arithmetic : load_arithmetic(*request.arithmetic);
}

OperandFormats requested_formats(const GemmRequest& request) {
  if (!request.instruction) throw Error(fmt::format("name an instruction; {} lists them", mention("catalogue")));
  const std::string modifiers = request.modifiers.value_or("");
  return requested_formats(request,
                           find_operation(requested_target(request), *request.instruction,
                                          {requested_wave(request), modifiers, parse_mode(request.mode.value_or(""))}));
}

OperandFormats requested_formats(const GemmRequest& request, const Operation& operation) {
  OperandFormats formats(operation, to_gemm_options(request));
  if (request.a_format) formats.choose(kA, *request.a_format);
  if (request.b_format) formats.choose(kB, *request.b_format);
  if (request.scale_a_format) formats.choose(kScaleA, *request.scale_a_format);
  if (request.scale_b_format) formats.choose(kScaleB, *request.scale_b_format);
  return formats;
}

Operation requested_operation(const GemmRequest& request) { return requested_formats(request).operation(); }

Datapath requested_datapath(const GemmRequest& request, const Operation& operation) {
  const std::optional<Arithmetic> model = requested_arithmetic(request);
  return model ? Datapath(operation, *model) : Datapath(operation);
}

Datapath requested_datapath(const GemmRequest& request) {
  return requested_datapath(request, requested_operation(request));
}

GemmRequest with_instruction(GemmRequest request, const GivenOperands& operands, const Front& front) {
  if (request.instruction) return request;
  const Instruction& usual = usual_for(request, operands);
  request.instruction = usual.mnemonic;
  front.note(fmt::format("using {}, the usual instruction of {} for these types; pass {} if your kernel uses another",
                         usual.mnemonic, usual.target->name, mention("instruction_argument")));
  return request;
}

ConvertedOperands convert_operands(const GemmRequest& request, GivenOperands given, const Front& front) {
  OperandFormats formats = requested_formats(request);
  ConvertedOperands converted;
  if (given.has(kZeroB)) throw Error(mention("zero_b") + " is for a whole GEMM; no instruction takes zero points");
  for (const Operand operand : kAllOperands) {
    if (!given.has(operand)) continue;
    const OperandSource source = given.source_of(operand, &formats.format(operand));
    converted[operand] =
        convert_operand(std::move(given[operand]), operand, formats, source, front, request.threads.value_or(0));
  }
  converted.operation = formats.operation();
  return converted;
}

}  // namespace wavemma
