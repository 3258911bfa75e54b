#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/gemm_options.h"
#include "tools/cli/operand_input.h"
#include "tools/cli/options.h"
#include "tools/cli/output.h"
#include "wavemma/io/layout_table.h"

namespace wavemma {
namespace {

std::vector<Operand> operands_from(const Arguments& arguments, const Operation& op) {
  std::vector<Operand> operands;
  for (const std::string& name : arguments.texts("--operand")) {
    operands.push_back(find_operand(name));
    // This throws, before anything is printed, if the instruction has no such operand.
    static_cast<void>(op.format(operands.back()));
  }
  for (const Operand operand : kAllOperands) {
    if (!arguments.has("--operand") && op.instruction->has(operand)) operands.push_back(operand);
  }
  return operands;
}

void print_pictures(const Operation& op, std::span<const Operand> operands) {
  const Instruction& i = *op.instruction;
  fmt::print("{} on {}, wave{}\n", to_string(op), i.target->name, i.wave);
  print_wrapped("Layout: ", fmt::format("{} ({})", name_of(op.evidence.layout), i.layout_source));
  LayoutPicture c;
  for (const Operand operand : operands) {
    const LayoutPicture picture = layout_picture(op, operand);
    fmt::print("\n");
    if (operand == Operand::kC) c = picture;
    if (operand == Operand::kD && picture.rows == c.rows) {
      fmt::print("D: as C.\n");
      continue;
    }
    for (const std::string& line : picture.caption) fmt::print("{}\n", line);
    print_table(picture.rows, Align::kRight);
  }
}

Exit layout(const Arguments& arguments) {
  const Operation op = with_format_options(arguments, operation_from(arguments));
  const std::vector<Operand> operands = operands_from(arguments, op);
  if (wants_json(arguments)) {
    for (const Operand operand : operands) print_json(layout_json(op, operand));
  } else {
    print_pictures(op, operands);
  }
  for (const std::string& note : op.evidence.notes) print_note(note);
  return Exit::kSuccess;
}

}  // namespace

Command layout_command() {
  return {
      .name = "layout",
      .summary = "Show the lane, register and bits of each element",
      .description =
          "Registers are counted from the operand's first. JSON is one layout table a line, for each operand.",
      .options =
          join_options({{instruction_option(),
                         target_option(),
                         {.name = "--operand",
                          .value = "NAME",
                          .help = "a, b, c, d, index, scale_a or scale_b. Default: all that the instruction has.",
                          .repeats = true},
                         wave_option(),
                         modifiers_option(),
                         format_option()},
                        operand_format_options()}),
      .examples =
          {{"Which lane holds which element of A?", "layout -t mi300x v_mfma_f32_16x16x16_f16 --operand a"},
           {"Where are A's scales?", "layout -t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --operand scale_a"},
           {"A table for a code generator",
            "layout -t gfx1201 v_swmmac_f32_16x16x32_f16 --operand index --modifiers index_key:1 --format json"}},
      .run = layout,
  };
}

}  // namespace wavemma
