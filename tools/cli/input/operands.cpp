#include "tools/cli/input/operands.h"

#include <fmt/format.h>

#include <utility>

#include "tools/cli/output/printing.h"
#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using enum Operand;

OperandFormats format_options(const Arguments& arguments, const Operation& operation, const GemmOptions& options) {
  OperandFormats formats(operation, options);
  for (const Operand operand : {kA, kB, kScaleA, kScaleB}) {
    const std::string option = option_for(operand) + "-format";
    if (arguments.has(option)) formats.choose(operand, arguments.text(option));
  }
  return formats;
}

OperandSource source_of(const std::string& option, const std::string& spec, const Tensor& tensor) {
  if (names_a_file(spec)) {
    return {option + ' ' + spec,
            [=](const Format& format) { return fmt::format("write {} {}", option, spec_with_format(spec, format)); }};
  }
  // Hex codes that are typed beside the instruction come from nowhere else.
  if (tensor.untyped) return {option};
  return {option, [](const Format& format) { return fmt::format("write them in hex, with dtype={}", format.name); }};
}

}  // namespace

std::vector<Option> operand_options() {
  return {
      {.name = "--a",
       .value = "TENSOR",
       .file = FileUse::kReadTensor,
       .help = "A, M x K: a.npy, model.safetensors:NAME, a.bin:bf16:64x64, a.csv, or numbers such as \"1 2; 3 4\".",
       .heading = "Operands"},
      {.name = "--b", .value = "TENSOR", .file = FileUse::kReadTensor, .help = "B, K x N."},
      {.name = "--c", .value = "TENSOR", .file = FileUse::kReadTensor, .help = "C, M x N. Default: zero."},
      {.name = "--index",
       .value = "TENSOR",
       .file = FileUse::kReadTensor,
       .help = "For a sparse instruction: each stored value's position, 0 to 3. Without it the operand is dense."},
      {.name = "--scale-a",
       .value = "TENSOR",
       .file = FileUse::kReadTensor,
       .help = "A's block scales, M x K/block. Default: 1."},
      {.name = "--scale-b",
       .value = "TENSOR",
       .file = FileUse::kReadTensor,
       .help = "B's block scales, K/block x N. Default: 1."},
  };
}

std::vector<Option> operand_format_options() {
  return {
      {.name = "--a-format",
       .value = "FORMAT",
       .help = "For an f8f6f4 instruction: fp8, bf8, fp6, bf6 or fp4. For iu8 and iu4: i8, u8, i4 or u4. An unsigned "
               "array then holds codes of a floating-point format."},
      {.name = "--b-format", .value = "FORMAT", .help = "The same for B."},
      {.name = "--scale-a-format", .value = "FORMAT", .help = "e8m0 (the default), e4m3 or e5m3."},
      {.name = "--scale-b-format", .value = "FORMAT", .help = "The same for B's scales."},
  };
}

std::string option_for(Operand operand) { return command_line().option(operand); }

Operation with_format_options(const Arguments& arguments, const Operation& operation, bool swap_operands) {
  return format_options(arguments, operation, {.schedule = {.swap_operands = swap_operands}}).operation();
}

LoadedOperands load_operands(const Arguments& arguments, const Operation& operation, const GemmOptions& options,
                             OperandTensors* as_read) {
  OperandFormats formats = format_options(arguments, operation, options);
  LoadedOperands loaded;
  for (const Operand operand : kInputOperands) {
    const std::string option = option_for(operand);
    if (!arguments.has(option)) continue;
    const std::string spec = arguments.text(option);
    const Format* format = &formats.format(operand);

    Tensor tensor = read_tensor_or_text(spec, option, {.expected = &container_format(*format)});
    const OperandSource source = source_of(option, spec, tensor);
    if (as_read != nullptr && (operand == kA || operand == kB) && *tensor.format != *format)
      (*as_read)[operand] = tensor;
    loaded[operand] = convert_operand(std::move(tensor), operand, formats, source, command_line(), options.threads);
  }
  loaded.operation = formats.operation();
  return loaded;
}

Error with_operand_files(const Error& error, const Arguments& arguments) {
  std::vector<std::string> files;
  for (const Operand operand : kInputOperands) {
    const std::string option = option_for(operand);
    if (arguments.has(option) && names_a_file(arguments.text(option)))
      files.push_back(option + ' ' + arguments.text(option));
  }
  return files.empty() ? error : Error(fmt::format("{} ({})", error.what(), fmt::join(files, ", ")));
}

PackedMatrices pack_operands(const Arguments& arguments, const LoadedOperands& loaded) try {
  return pack_matrices(loaded.operation, loaded, command_line());
} catch (const Error& error) {
  throw with_operand_files(error, arguments);
}

}  // namespace wavemma
