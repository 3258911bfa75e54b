// The answers about whole instructions. Scripts parse these, so the labels are the calculator's.

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/render/calculator/calculator.h"
#include "wavemma/render/calculator/notation.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::calculator {
namespace {

using enum Operand;
using Lines = std::vector<std::string>;

std::string_view encoding_of(const Instruction& i) { return is_mai(i) ? "VOP3P-MAI" : "VOP3P"; }
std::string_view architecture_of(const Target& target) {
  return representative_of(target.instruction_set).architecture;
}

std::string fact(std::string_view label, bool value) { return fmt::format("{}: {}", label, value ? "True" : "False"); }
std::string figure(std::string_view label, std::optional<int> value) {
  return fmt::format("{}: {}", label, value ? std::to_string(*value) : "unknown");
}

std::string section(std::string_view title, const Lines& lines) {
  return fmt::format("    {}:\n        {}\n", title, fmt::join(lines, "\n        "));
}

/// The operands that have a field in the encoding, in the calculator's order.
std::vector<Operand> operands_of(const Instruction& i) {
  std::vector<Operand> operands{kA, kB, i.sparse ? kIndex : kC, kD};
  if (i.scaled()) operands.insert(operands.end(), {kScaleA, kScaleB});
  return operands;
}

std::string opcode_text(const Instruction& i) {
  constexpr int kMaiBit = 0x40;
  const Opcode opcode = i.opcode;
  std::string text = fmt::format("    Encoding: {}\n    VOP3P Opcode: {:#x}\n", encoding_of(i), opcode.main);
  if (is_mai(i) && opcode.main >= kMaiBit) text += fmt::format("    VOP3P-MAI Opcode: {:#x}\n", opcode.main - kMaiBit);
  if (opcode.scale_prefix) text += fmt::format("    Scale prefix VOP3P Opcode: {:#x}\n", *opcode.scale_prefix);
  return text;
}

Lines dimensions(const Instruction& i) {
  Lines lines{figure("M", i.m), figure("N", i.n), figure("K", i.k)};
  if (is_mai(i)) lines.push_back(figure("blocks", i.blocks));
  if (i.scaled()) lines.push_back(figure("K per scale", i.scale_block));
  return lines;
}

Lines statistics(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  const std::string_view unit = i.d->is_integer() ? "Ops" : "FLOPs";
  const int operations = 2 * i.m * i.n * i.k * i.blocks;
  const std::optional<int> cycles = operation.cycles();
  const std::optional<int> overlap = valu_overlap_cycles(i);
  constexpr int kSimds = 4;
  constexpr std::string_view kOverlaps = "Can co-execute with VALU";
  Lines lines{figure(unit, operations), figure("Execution cycles", cycles),
              figure(fmt::format("{}/{}/cycle", unit, is_mai(i) ? "CU" : "WGP"),
                     cycles ? std::optional(kSimds * operations / *cycles) : std::nullopt),
              overlap ? fact(kOverlaps, *overlap > 0) : figure(kOverlaps, std::nullopt)};
  if (overlap > 0) lines.push_back(figure("VALU co-execution cycles possible", overlap));
  return lines;
}

Lines register_usage(const Operation& operation) {
  Lines lines;
  for (const Operand operand : operands_of(*operation.instruction)) {
    if (operand == kIndex && operation.register_count(kIndex) == 1) continue;
    lines.push_back(figure(fmt::format("GPRs required for {}", letter_of(operand)), operation.register_count(operand)));
  }
  const bool even = operation.instruction->set().registers.even_start;
  lines.push_back(fmt::format("GPR alignment requirement: {} bytes", even ? 8 : 4));
  return lines;
}

Lines source_fields(const Instruction& i) {
  Lines lines;
  for (const Operand operand : operands_of(i)) {
    const std::string name =
        operand == kIndex ? "Compression index" : fmt::format("{} matrix source", letter_of(operand));
    lines.push_back(fmt::format("{} field: {}", name, source_field_of(operand)));
  }
  return lines;
}

std::string type_text(const Operation& operation, Operand operand) {
  const Format& format = operation.format(operand);
  const int width = format.width();
  if (operand == kIndex) return "A matrix compression indices";
  if (type_name(*operation.instruction, operand).starts_with("iu")) {
    return fmt::format("IU{0} (Signed/unsigned {0}-bit integer)", width);
  }
  if (format.is_integer()) return fmt::format("int{0} (Signed {0}-bit integer)", width);
  if (format == kBf16) return "BF16 (Brain floating point)";
  if (format == kXf32) return "FP32 (IEEE binary32 floating point, read as XF32)";
  if (width >= 16) return fmt::format("FP{0} (IEEE binary{0} floating point)", width);
  const std::string fields =
      fmt::format("{}-bit exponent, {}-bit mantissa floating point", format.exponent_bits, format.fraction_bits);
  if (is_scale(operand)) return fmt::format("{} (scale, {})", to_upper(format.name), fields);
  return fmt::format("{}{} ({} {})", width > 4 && format.fraction_bits == 2 ? "BF" : "FP", width,
                     format.specials == Specials::kNanAtNegativeZero ? "AMD" : "OCP", fields);
}

Lines data_types(const Operation& operation) {
  Lines lines;
  for (const Operand operand : operands_of(*operation.instruction)) {
    lines.push_back(fmt::format("{}: {}", source_field_of(operand), type_text(operation, operand)));
  }
  return lines;
}

Lines capabilities(const Instruction& i, const RegisterRules& rules) {
  Lines lines;
  const auto add = [&](std::string_view matrix, bool in_vgprs) {
    lines.push_back(fact(fmt::format("{} matrix can use ArchVGPRs", matrix), in_vgprs));
    lines.push_back(fact(fmt::format("{} matrix can use AccVGPRs", matrix), rules.has_agprs));
  };
  add("A", true);
  add("B", true);
  add(i.sparse ? "D" : "C and D", rules.accumulates_in_vgprs);
  return lines;
}

Lines modifier_support(const Instruction& i) {
  using enum Modifier;
  const auto supports = [&](Modifier modifier) { return effective_rule(i, modifier) != nullptr; };
  const std::string opsel = fact("OPSEL supported", supports(kOpSel) || supports(kIndexKey));
  Lines lines{opsel, fact("NEG bits supported", supports(kNegLo))};
  if (is_mai(i)) {
    lines = {fact("Sparse A matrix", i.sparse), fact("CBSZ and ABID bits supported", supports(kCbsz)),
             fact("BLGP bits supported", supports(kBlgp) || supports(kNeg))};
    if (i.scaled()) lines.push_back(opsel);
  }
  if (const ModifierRule* a_format = i.rule_for(Role::kFormatA)) {
    lines.push_back(fmt::format("Formats of A and B chosen by: {}, {}", name_of(a_format->modifier),
                                name_of(i.rule_for(Role::kFormatB)->modifier)));
  }
  return lines;
}

/// A section for each wave size that the instruction has. Its title names the size if there are two.
std::string sections_by_wave(const Operation& operation, std::string title, Lines (*lines_of)(const Operation&)) {
  std::vector<Operation> forms;
  for (const Instruction& row : instructions_of(*operation.instruction->target)) {
    if (row.mnemonic != operation.instruction->mnemonic) continue;
    forms.push_back(with_formats(make_operation(row), {operation.a, operation.b}));
  }
  if (forms.size() == 1) return section(title, lines_of(forms.front()));
  title.replace(0, 1, to_lower(title.substr(0, 1)));
  std::string text;
  for (const Operation& form : forms)
    text += section(fmt::format("Wave{} {}", form.instruction->wave, title), lines_of(form));
  return text;
}

}  // namespace

std::string instruction_list(const Target& target) {
  std::vector<std::pair<int, std::string_view>> by_opcode;
  for (const Instruction& row : instructions_of(target)) {
    if (!row.is_virtual() && row.wave == target.default_wave) by_opcode.emplace_back(row.opcode.main, row.mnemonic);
  }
  std::ranges::sort(by_opcode);
  std::string text = fmt::format("Available instructions in the {} architecture:\n", architecture_of(target));
  for (const auto& [opcode, mnemonic] : by_opcode) text += fmt::format("    {}\n", mnemonic);
  return text;
}

std::string heading(const Instruction& instruction) {
  if (instruction.is_virtual()) {
    throw Error(fmt::format("{} is a compiler's recipe made of {}; ask for that, or see 'wavemma layout'",
                            instruction.mnemonic, instruction.recipe->real));
  }
  return fmt::format("Architecture: {}\nInstruction: {}\n", architecture_of(*instruction.target),
                     to_upper(instruction.mnemonic));
}

std::string instruction_details(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  const RegisterRules& rules = i.set().registers;
  std::string text = opcode_text(i);
  text += section("Matrix Dimensions", dimensions(i));
  text += section("Execution statistics", statistics(operation));
  text += sections_by_wave(operation, "Register usage", register_usage);
  text += section(fmt::format("{} register encoding", encoding_of(i)), source_fields(i));
  text += section("Register data types", data_types(operation));
  if (rules.has_agprs) text += section("Register capabilities", capabilities(i, rules));
  text += section("Register modifiers", modifier_support(i));
  text += sections_by_wave(operation, "Matrix element to register mapping with no modifiers", position_lines);
  return text + sections_by_wave(operation, "Register to matrix element mapping with no modifiers", element_lines);
}

}  // namespace wavemma::calculator
