#include <fmt/format.h>

#include "tools/cli/input/options.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

struct InfoArgs {
  GemmRequest request;
  std::optional<OutputFormat> format;
};

void print_fact(std::string_view label, std::string_view text) { print_wrapped(fmt::format("  {:12}", label), text); }

void print_section(std::string_view title, Rows rows) {
  if (rows.empty()) return;
  fmt::print("\n{}\n", title);
  for (std::vector<std::string>& row : rows) row.front().insert(0, "  ");
  print_table(rows);
}

void print_summary(const Operation& op) {
  const Instruction& i = *op.instruction;
  fmt::print("{} on {} ({}), wave{}\n", to_string(op), i.target->name, i.target->architecture, i.wave);
  print_fact("shape", fmt::format("M = {}, N = {}, K = {}, {}", i.m, i.n, i.k, quantity(i.blocks, "block")));
  std::string kind(kind_of(i));
  if (i.sparse) kind += fmt::format(": A stores {} of each row's {} values", i.products(), i.k);
  if (i.scaled()) kind += fmt::format(": a scale for every {} k", i.scale_block);
  if (i.recipe) kind += fmt::format(": {} of {}", i.recipe->count, i.recipe->real);
  print_fact("kind", kind);
  print_fact("cycles", op.cycles() ? std::to_string(*op.cycles()) : "unknown");
  print_fact("model", fmt::format("{}: {}", op.arithmetic, find_arithmetic(op.arithmetic).summary));

  fmt::print("\nEvidence\n");
  print_fact("layout", fmt::format("{} ({})", name_of(op.evidence.layout), i.layout_source));
  print_fact("arithmetic", fmt::format("{} ({})", name_of(op.evidence.arithmetic), i.arithmetic_source));
  for (const std::string& note : op.evidence.notes) print_fact("note", note);
}

Rows operand_rows(const Operation& op) {
  Rows rows;
  for (const Operand operand : kAllOperands) {
    if (!op.instruction->has(operand)) continue;
    std::vector<std::string_view> others;
    for (const Format* format : formats_of(*op.instruction, operand)) {
      if (*format != op.format(operand)) others.push_back(format->name);
    }
    const int registers = op.register_count(operand);
    rows.push_back(
        {std::string(name_of(operand)), std::string(op.format(operand).name), quantity(registers, "register")});
    if (!others.empty()) rows.back().push_back(fmt::format("with other modifiers: {}", fmt::join(others, ", ")));
    if (operand == Operand::kC && op.instruction->sparse)
      rows.back().emplace_back("what the registers of d held before");
  }
  return rows;
}

Rows modifier_rows(const Instruction& i) {
  Rows rows;
  for (const ModifierRule& rule : i.modifier_rules) {
    if (rule.accepted() != 0) rows.push_back({legal_values(rule), meaning_of(rule)});
  }
  return rows.empty() ? Rows{{"none"}} : rows;
}

Rows mode_rows(const ModeRules& rules) {
  return {{"fp16_ovfl", std::string(meaning_of(rules.fp16_ovfl))},
          {"fp_round", std::string(meaning_of(rules.fp_round))},
          {"fp_denorm", std::string(meaning_of(rules.fp_denorm))}};
}

Rows name_rows(const Instruction& i) {
  Rows rows;
  for (const Spelling& name : spellings_of(i)) {
    const std::string implied = name.modifiers.empty() ? "" : fmt::format(" (with {})", name.modifiers);
    rows.push_back({std::string(name_of(name.kind)), name.text + implied});
  }
  return rows;
}

Exit run_info(const InfoArgs& args) {
  const Operation op = requested_operation(args.request);
  if (args.format == OutputFormat::kJson) {
    print_json(details_json(op));
    return Exit::kSuccess;
  }
  print_summary(op);
  print_section("Operands", operand_rows(op));
  print_section("Modifiers", modifier_rows(*op.instruction));
  print_section("MODE", mode_rows(op.instruction->mode_rules));
  print_section("Other names", name_rows(*op.instruction));
  print_section("Assembly", {{assembly_text(op)}});
  fmt::print("\nHIP\n{}\n", builtin_call(op));
  return Exit::kSuccess;
}

}  // namespace

void declare_info(CommandLine& line) {
  line.describe("Describe one instruction: names, operands, modifiers, evidence, code to paste");
  line.example("Which instruction is this builtin?", "info -t mi300x __builtin_amdgcn_mfma_f32_16x16x16f16");
  line.example("Registers and the builtin call for fp4 operands",
               "info -t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --a-format fp4 --b-format fp4");

  InfoArgs& args = line.runs(run_info);
  add_group(line, args.request, OptionGroup::kInstruction);
  line.named({"INSTR"}).required();
  add_group(line, args.request, OptionGroup::kFormats);
  add_format(line, args.format);
}

}  // namespace wavemma
