#include "wavemma/io/operands/operand_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Operand;

/// The instruction's operand that the user's operand is passed as.
Operand passed_as(Operand operand, bool swapped) {
  constexpr std::array kPartners{kB, kA, kC, kD, kIndex, kScaleB, kScaleA};
  return swapped ? kPartners[static_cast<std::size_t>(operand)] : operand;
}

bool has_negative_value(const Tensor& tensor) {
  const Code sign_bit = tensor.format->sign_bit();
  for (Index entry = 0, count = tensor.entries(); entry < count; ++entry) {
    if ((tensor.at(entry) & sign_bit) == 0) continue;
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

/// A C that the epilogue adds keeps a floating-point type of its own; raw codes are likely D's if they have their size.
const Format* format_of_late_c(const Tensor& tensor, const Format* accumulator, const Format* output) {
  const Format& type = *tensor.format;
  if (accumulator->is_integer()) return accumulator;
  if (!type.is_integer() && type != kF64) return &type;
  if (type.is_signed) return *accumulator == kF64 ? &kF64 : &kF32;
  return output != nullptr && !output->is_integer() && type == code_format(*output) ? output : accumulator;
}

}  // namespace

OperandFormats::OperandFormats(Operation operation, const GemmOptions& options)
    : operation_(std::move(operation)), swapped_(options.schedule.swap_operands), epilogue_(options.epilogue) {}

void OperandFormats::choose(Operand operand, std::string_view format_name) {
  const Format& own = operation_.format(passed_as(operand, swapped_));
  const std::string name = to_lower(format_name);
  const bool means_own = (name == "fp8" && own == kE4m3Fnuz) || (name == "bf8" && own == kE5m2Fnuz);
  chosen_[static_cast<std::size_t>(operand)] = means_own ? &own : &find_format(format_name);
}

const Format& OperandFormats::choose_for(Operand operand, const Tensor& tensor) {
  if (operand == kC && epilogue_.c_entry == CEntry::kAfter) {
    return *format_of_late_c(tensor, &format(kC), epilogue_.format);
  }
  if (operand != kC && operand != kIndex) {
    chosen_[static_cast<std::size_t>(operand)] =
        format_asked_for(tensor, operation_, passed_as(operand, swapped_), choice(operand));
  }
  return format(operand);
}

bool OperandFormats::lacks_format(Operand operand, const Tensor& tensor) const {
  const Format& type = *tensor.format;
  if (!type.is_integer() || type.is_signed || is_chosen(operand)) return false;
  const Instruction& instruction = *operation_.instruction;
  const Operand passed = passed_as(operand, swapped_);
  const Format& own = operation_.format(passed);
  const bool is_set_by_modifier = own != make_operation(instruction).format(passed);
  if (is_set_by_modifier || (own == kE8m0 && type == kU8)) return false;
  if (!own.is_integer()) return true;
  // The codes of integers leave only the signedness open.
  return tensor.untyped && (operand == kA || operand == kB) && formats_of(instruction, passed).size() > 1;
}

const Format& OperandFormats::format(Operand operand) const {
  return is_chosen(operand) ? *choice(operand) : operation_.format(passed_as(operand, swapped_));
}

Operation OperandFormats::operation() const {
  const auto of = [&](Operand operand) { return choice(passed_as(operand, swapped_)); };
  return with_formats(operation_, {of(kA), of(kB), of(kScaleA), of(kScaleB)});
}

}  // namespace wavemma
