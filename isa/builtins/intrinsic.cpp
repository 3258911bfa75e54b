#include "wavemma/isa/builtins/intrinsic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/isa/assembly/inline_constant.h"
#include "wavemma/isa/assembly/register_rules.h"
#include "wavemma/isa/builtins/signature.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Operand;

bool passes_scale(const Parameter& parameter) { return parameter.operand && is_scale(*parameter.operand); }

/// The first suffix is the result's, which is always a vector.
std::string_view without_type_suffixes(std::string_view name) { return name.substr(0, name.find(".v")); }

Operation read_operation(const Instruction& named, std::span<const Parameter> parameters,
                         std::span<const IntrinsicArgument> arguments, const Mode& mode) {
  Modifiers modifiers;
  int zero_scales = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<std::uint64_t>& constant = arguments[i].constant;
    if (passes_scale(parameters[i]) && constant == 0U) ++zero_scales;
    if (parameters[i].operand) continue;
    if (!constant) throw Error(fmt::format("its argument {} must be a constant", parameters[i].name));
    if (!put_constant(parameters[i], *constant, modifiers))
      throw Error(fmt::format("its argument {} is {}, which does not fit the field", parameters[i].name, *constant));
  }
  if (zero_scales < 2 || named.set().compilers.builtins != BuiltinFamily::kMfma)
    return make_operation(named, modifiers, mode);

  Modifiers formats;
  for (const Modifier format : {Modifier::kCbsz, Modifier::kBlgp}) formats.set(format, modifiers[format]);
  const std::string unscaled = replace_all(named.mnemonic, "_scale", "");
  return make_operation(*find_instruction(named.target->name, unscaled).instruction, formats, mode);
}

/// LLVM passes gfx1250's scales as inline constants where it can, and the instruction does not read those as bits.
std::optional<std::uint32_t> fill_for_scale(const Operation& operation, Operand scale, const IntrinsicArgument& given) {
  if (!given.constant || operation.instruction->set().compilers.builtins != BuiltinFamily::kGfx125) return std::nullopt;
  const std::int64_t value =
      given.bits == 32 ? static_cast<std::int32_t>(*given.constant) : static_cast<std::int64_t>(*given.constant);
  if (value == 0 && operation.format(scale) == kE8m0) return 0x7f7f7f7f;
  const bool is_inline =
      given.bits == 32 ? parse_inline_constant(std::to_string(value), kI32).has_value() : value >= -16 && value <= 64;
  if (!is_inline) return std::nullopt;
  throw Error(
      fmt::format("{} is the constant {}, which LLVM encodes inline with an unknown effect; only 0 for E8M0 "
                  "scales is defined. Load it from memory",
                  name_of(scale), value));
}

void check_size(const Operation& operation, Operand operand, int bits) {
  const Instruction& i = *operation.instruction;
  const int needed = 32 * operation.register_count(operand);
  if (operand == kIndex) {
    const int read = i.m * i.products() * 2 / i.wave;
    if (bits >= read) return;
    throw Error(
        fmt::format("its index has {} bits and the instruction reads {}, so a GPU would take the rest from an "
                    "unwritten register. Where clang 22's builtin is that narrow, call the intrinsic itself",
                    bits, read));
  }
  const bool may_be_longer = (operand == kA || operand == kB) && i.rule_for(Role::kFormatA) != nullptr;
  if (bits == needed || (bits > needed && may_be_longer)) return;
  throw Error(fmt::format("its operand {} has {} bits, but {} takes {} in waves of {}", name_of(operand), bits,
                          to_string(operation), needed, i.wave));
}

IntrinsicCall read_call(const Instruction& named, bool tied, std::span<const IntrinsicArgument> arguments,
                        const Mode& mode) {
  const std::vector<Parameter> parameters = signature_of(named);
  if (arguments.size() != parameters.size())
    throw Error(fmt::format("it takes {} arguments in LLVM 22, not {}", parameters.size(), arguments.size()));
  IntrinsicCall call{.operation = read_operation(named, parameters, arguments, mode)};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<Operand>& operand = parameters[i].operand;
    if (!operand || !call.operation.instruction->has(*operand)) continue;
    check_size(call.operation, *operand, arguments[i].bits);
    const int registers = call.operation.register_count(*operand);
    IntrinsicOperand source{.operand = *operand,
                            .argument = static_cast<int>(i),
                            .registers = registers,
                            .bytes = std::min(4 * registers, arguments[i].bits / 8)};
    if (passes_scale(parameters[i])) source.fill = fill_for_scale(call.operation, *operand, arguments[i]);
    call.operands.push_back(source);
    if (tied && *operand == kC) {
      source.operand = kD;
      call.operands.push_back(source);
    }
  }
  return call;
}

}  // namespace

bool is_matrix_intrinsic(std::string_view name) {
  constexpr std::array kStarts{"llvm.amdgcn.mfma.", "llvm.amdgcn.smfmac.", "llvm.amdgcn.wmma.", "llvm.amdgcn.swmmac."};
  return std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

IntrinsicCall read_intrinsic_call(const Target& target, int wave, std::string_view name,
                                  std::span<const IntrinsicArgument> arguments, const Mode& mode) {
  const std::string_view stem = without_type_suffixes(name);
  const Instruction& named = *find_instruction(target.name, stem, wave).instruction;
  try {
    return read_call(named, stem.ends_with(".tied"), arguments, mode);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot run {}: {}", stem, error.what()));
  }
}

IntrinsicCall read_assembly_call(const Target& target, int wave, std::string_view text,
                                 std::span<const IntrinsicArgument> arguments) {
  if (trim(text).find('\n') != std::string_view::npos)
    throw Error("inline assembly with a matrix instruction may hold nothing else");
  // From the top down, so that $1 is not found in $10.
  std::string line(text);
  std::vector<RegisterRange> ranges(arguments.size());
  int next = 0;
  for (std::size_t i = arguments.size(); i-- > 0;) {
    ranges[i] = {RegisterKind::kVgpr, next, (arguments[i].bits + 31) / 32};
    next = (ranges[i].end() + 1) / 2 * 2;
    line = replace_all(line, fmt::format("${}", i), to_string(ranges[i]));
  }
  const AssemblyLine parsed = parse_assembly(target.name, line, {.wave = wave});
  const std::vector<Operand> written = written_operands(*parsed.operation.instruction);
  const auto is_variable = [&](Operand operand) {
    const std::optional<RegisterRange>& range = parsed.operands[operand].registers;
    return range && std::ranges::count(ranges, *range) != 0;
  };
  if (std::ranges::count(text, '$') != std::ssize(written) || !std::ranges::all_of(written, is_variable) ||
      parsed.operands[kD].registers != ranges.front())
    throw Error("each operand of a matrix instruction in inline assembly must be a variable, and D the only output");

  IntrinsicCall call{.operation = parsed.operation};
  for (const Operand operand : kAllOperands) {
    if (!parsed.operation.instruction->has(operand)) continue;
    const RegisterRange range = parsed.operands[operand].registers.value();
    const auto argument = static_cast<int>(std::ranges::find(ranges, range) - ranges.begin());
    call.operands.push_back({operand, argument, range.count, arguments[argument].bits / 8});
  }
  return call;
}

}  // namespace wavemma
