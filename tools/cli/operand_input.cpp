#include "tools/cli/operand_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tools/cli/output.h"
#include "wavemma/io/tensor_file.h"
#include "wavemma/isa/error.h"
#include "wavemma/isa/text.h"
#include "wavemma/sim/convert.h"

namespace wavemma {
namespace {

using enum Operand;

constexpr std::array kInputs{kA, kB, kC, kIndex, kScaleA, kScaleB};

/// The instruction's operand that the user's operand is passed as.
Operand passed_as(Operand operand, bool swapped) {
  constexpr std::array kPartners{kB, kA, kC, kD, kIndex, kScaleB, kScaleA};
  return swapped ? kPartners[static_cast<std::size_t>(operand)] : operand;
}

using FormatsByOperand = std::array<const Format*, kAllOperands.size()>;

FormatsByOperand format_options(const Arguments& arguments) {
  FormatsByOperand formats{};
  for (const Operand operand : {kA, kB, kScaleA, kScaleB}) {
    const std::string option = option_for(operand) + "-format";
    if (arguments.has(option)) formats[static_cast<std::size_t>(operand)] = &find_format(arguments.text(option));
  }
  return formats;
}

Operation with_chosen(const Operation& operation, const FormatsByOperand& formats, bool swapped) {
  const auto of = [&](Operand operand) { return formats[static_cast<std::size_t>(passed_as(operand, swapped))]; };
  return with_formats(operation, {of(kA), of(kB), of(kScaleA), of(kScaleB)});
}

bool has_negative_value(const Tensor& tensor) {
  for (Index entry = 0; entry < tensor.entries(); ++entry) {
    const Number value = decode(*tensor.format, tensor.at(entry));
    if (value.negative && !value.is_zero()) return true;
  }
  return false;
}

const Format& integer_format(int width, bool is_signed) {
  return find_format(fmt::format("{}{}", is_signed ? 'i' : 'u', width));
}

/// The format that a tensor's type asks for, given the one that an option asked for. Either may be null.
const Format* format_asked_for(const Tensor& tensor, const Operation& operation, Operand operand,
                               const Format* by_option) {
  const Format& type = *tensor.format;
  const Format& current = operation.format(operand);
  if (tensor.untyped) return by_option;
  if (current.is_integer() && type.is_integer()) {
    if (by_option != nullptr && by_option->is_signed != type.is_signed) {
      throw Error(fmt::format("its type {} contradicts the format {}", type.name, by_option->name));
    }
    return by_option != nullptr ? by_option : &integer_format(current.width(), type.is_signed);
  }
  if (by_option != nullptr) return by_option;
  if (current.is_integer()) {
    const bool is_open = !operation.modifiers.has(Modifier::kNegLo);
    return is_open && has_negative_value(tensor) ? &integer_format(current.width(), true) : nullptr;
  }
  const std::vector<const Format*> choices = formats_of(*operation.instruction, operand);
  return std::ranges::any_of(choices, [&](const Format* choice) { return *choice == type; }) ? &type : nullptr;
}

/// A C that the epilogue adds keeps a floating-point type of its own; its raw codes are D's if they have their size.
const Format* format_of_late_c(const Tensor& tensor, const Format* accumulator, const Format* output) {
  const Format& type = *tensor.format;
  if (accumulator->is_integer()) return accumulator;
  if (!type.is_integer() && type != kF64) return &type;
  if (type.is_signed) return *accumulator == kF64 ? &kF64 : &kF32;
  return output != nullptr && !output->is_integer() && type == code_format(*output) ? output : accumulator;
}

bool is_untyped_npy(const Tensor& tensor, std::string_view spec) {
  return tensor.untyped && to_lower(spec).ends_with(".npy");
}

}  // namespace

std::vector<Option> operand_options() {
  return {
      {.name = "--a",
       .value = "TENSOR",
       .help = "A, M x K: a.npy, model.safetensors:NAME, a.bin:bf16:64x64, a.csv, or numbers such as \"1 2; 3 4\".",
       .heading = "Operands"},
      {.name = "--b", .value = "TENSOR", .help = "B, K x N."},
      {.name = "--c", .value = "TENSOR", .help = "C, M x N. Default: zero."},
      {.name = "--index",
       .value = "TENSOR",
       .help = "For a sparse instruction: each stored value's position, 0 to 3. Without it the operand is dense."},
      {.name = "--scale-a", .value = "TENSOR", .help = "A's block scales, M x K/block. Default: 1."},
      {.name = "--scale-b", .value = "TENSOR", .help = "B's block scales, K/block x N. Default: 1."},
  };
}

std::vector<Option> operand_format_options() {
  return {
      {.name = "--a-format",
       .value = "FORMAT",
       .help = "For an f8f6f4 instruction: fp8, bf8, fp6, bf6 or fp4. For iu8 and iu4: i8, u8, i4 or u4."},
      {.name = "--b-format", .value = "FORMAT", .help = "The same for B."},
      {.name = "--scale-a-format", .value = "FORMAT", .help = "e8m0 (the default), e4m3 or e5m3."},
      {.name = "--scale-b-format", .value = "FORMAT", .help = "The same for B's scales."},
  };
}

std::string option_for(Operand operand) { return "--" + replace_all(name_of(operand), "_", "-"); }

Operation with_format_options(const Arguments& arguments, const Operation& operation, bool swap_operands) {
  return with_chosen(operation, format_options(arguments), swap_operands);
}

MatrixView stacked(const Tensor& tensor) {
  const Index cols = tensor.shape.empty() ? 1 : tensor.shape.back();
  return {tensor.format, tensor.bytes.data(), cols == 0 ? 0 : tensor.entries() / cols, cols, cols};
}

void recognise_bfloat16(Tensor& tensor, std::string_view spec) {
  if (!is_untyped_npy(tensor, spec) || *tensor.format != kU16) return;
  tensor.format = &kBf16;
  tensor.untyped = false;
}

Tensor convert_operand(Tensor tensor, const Format& format, std::string_view label, int threads) try {
  OperandMatrix operand = to_operand(stacked(tensor), format, tensor.untyped, threads);
  if (const Losses& losses = operand.copy.losses; losses.changed != 0) {
    print_note(fmt::format("{} is rounded to {}: {}", label, format.name, to_string(losses)));
  }
  if (!operand.borrowed.present()) tensor.bytes = std::move(operand.copy.matrix).release();
  return {.format = &format, .shape = std::move(tensor.shape), .bytes = std::move(tensor.bytes)};
} catch (const Error& error) {
  throw Error(
      fmt::format("{}{}: {}", label, tensor.shape.size() > 2 ? ", with its matrices stacked" : "", error.what()));
}

LoadedOperands load_operands(const Arguments& arguments, const Operation& operation, const GemmOptions& options) {
  const bool swapped = options.schedule.swap_operands;
  FormatsByOperand chosen = format_options(arguments);
  LoadedOperands loaded;
  for (const Operand operand : kInputs) {
    const std::string option = option_for(operand);
    if (!arguments.has(option)) continue;
    const std::string spec = arguments.text(option);
    const std::string label = names_a_file(spec) ? fmt::format("{} {}", option, spec) : option;
    const Operand role = passed_as(operand, swapped);
    const Format*& choice = chosen[static_cast<std::size_t>(operand)];
    const Format* format = choice != nullptr ? choice : &operation.format(role);

    Tensor tensor = read_tensor_or_text(spec, option, {.expected = *format == kXf32 ? &kF32 : format});
    recognise_bfloat16(tensor, spec);
    if (is_untyped_npy(tensor, spec) && choice == nullptr && *tensor.format == code_format(*format)) {
      print_note(fmt::format("{} does not name its type, and is read as {}; {}:FORMAT would name it", label,
                             format->name, spec));
    }
    if (operand == kC && options.epilogue.c_entry == CEntry::kAfter) {
      format = format_of_late_c(tensor, format, options.epilogue.format);
    } else if (operand != kC && operand != kIndex) {
      try {
        choice = format_asked_for(tensor, operation, role, choice);
      } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", label, error.what()));
      }
      if (choice != nullptr) format = choice;
    }
    loaded[operand] = convert_operand(std::move(tensor), *format, label, options.threads);
  }
  loaded.operation = with_chosen(operation, chosen, swapped);
  return loaded;
}

void protect_operands(const Arguments& arguments, std::string_view output_spec) {
  for (const Operand operand : kInputs) {
    const std::string option = option_for(operand);
    if (arguments.has(option) && overwrites(output_spec, arguments.text(option))) {
      throw Error(fmt::format("writing {} would overwrite the input {}; choose another file", output_spec, option));
    }
  }
}

}  // namespace wavemma
