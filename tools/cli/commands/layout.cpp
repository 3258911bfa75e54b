#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tools/cli/commands.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/layout_views.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/terminal.h"
#include "wavemma/io/files/input_file.h"
#include "wavemma/render/layout_export.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/layout_check.h"

namespace wavemma {
namespace {

/// A target that lacks the first one's name is compared by its nearest instruction.
Operation second_operation(const Arguments& arguments, const Operation& first, const Target& target,
                           const OperationOptions& options) {
  const std::string name = arguments.text("--compare-instruction", arguments.text("INSTR"));
  try {
    return find_operation(target.name, name, options);
  } catch (const Error&) {
    if (arguments.has("--compare-instruction") || !options.modifiers.empty()) throw;
    return counterpart_of(first, target, options.wave);
  }
}

/// The instruction, and the one that it is compared with. That one is the same but for what `--compare...` says.
std::vector<Operation> operations_from(const Arguments& arguments) {
  std::vector<Operation> operations{with_format_options(arguments, operation_from(arguments))};
  if (!arguments.has_any({"--compare", "--compare-instruction", "--compare-wave", "--compare-modifiers"}))
    return operations;
  const Instruction& i = *operations.front().instruction;
  const std::optional<int> wave = wave_from(arguments, "--compare", "--compare-wave");
  try {
    const Target& target = find_target(arguments.text("--compare", i.target->name));
    const OperationOptions options{.wave = wave ? wave : wave_from(arguments),
                                   .modifiers = arguments.text("--compare-modifiers", arguments.text("--modifiers"))};
    operations.push_back(
        with_format_options(arguments, second_operation(arguments, operations.front(), target, options)));
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}\nThat is about the second instruction, which --compare, --compare-instruction, "
                    "--compare-wave and --compare-modifiers choose.",
                    error.what()));
  }
  return operations;
}

std::vector<Operand> operands_from(const Arguments& arguments, std::span<const Operation> operations) {
  const auto exists = [&](Operand operand) {
    return std::ranges::any_of(operations, [&](const Operation& op) { return op.instruction->has(operand); });
  };
  std::vector<Operand> operands;
  for (const std::string& name : arguments.texts("--operand")) {
    operands.push_back(find_operand(name));
    // This throws before anything is printed.
    if (!exists(operands.back())) static_cast<void>(operations.front().format(operands.back()));
  }
  if (operands.empty()) std::ranges::copy_if(kAllOperands, std::back_inserter(operands), exists);
  return operands;
}

void print_exports(const Arguments& arguments, const Operation& op, std::span<const Operand> operands) {
  std::vector<LayoutExport> exports;
  for (const std::string& form : arguments.texts("--export")) {
    for (const Operand operand : operands) exports.push_back(export_layout(op, operand, find_layout_form(form)));
  }
  const auto impossible = [](const LayoutExport& exported) { return !exported.obstacle.empty(); };
  if (!wants_json(arguments) && std::ranges::all_of(exports, impossible)) throw Error(exports.front().obstacle);
  for (const LayoutExport& exported : exports) {
    if (wants_json(arguments)) {
      print_json(exported.json);
    } else {
      fmt::print("{}{}", &exported == &exports.front() ? "" : "\n", exported.text);
    }
    if (impossible(exported)) print_note(exported.obstacle);
  }
}

Exit print_checks(const Arguments& arguments, const Operation& op, std::span<const Operand> operands) {
  constexpr std::int64_t kLongestText = 4 << 20;
  if (arguments.texts("--operand").size() > 1) throw Error("--check takes at most one --operand");
  const std::string given = arguments.text("--check");
  std::error_code ignored;
  const bool is_file = given.find_first_of("=([{") == std::string::npos || std::filesystem::exists(given, ignored);
  const std::vector<LayoutCheck> checks =
      check_layouts(op, is_file ? read_text_file(given, kLongestText) : given,
                    arguments.has("--operand") ? std::optional(operands.front()) : std::nullopt,
                    !is_file       ? "--check"
                    : given == "-" ? "standard input"
                                   : given);
  const int width = terminal_style_from(arguments).width;
  for (const LayoutCheck& check : checks) {
    fmt::print("{}",
               wants_json(arguments) ? to_json(check).text() + "\n" : to_string(check, width > 0 ? width : kTextWidth));
  }
  return std::ranges::count(checks, LayoutVerdict::kWrong, &LayoutCheck::verdict) == 0 ? Exit::kSuccess
                                                                                       : Exit::kDifference;
}

Exit print_what_is_asked(const Arguments& arguments, std::span<const Operation> operations) {
  const std::vector<Operand> operands = operands_from(arguments, operations);
  const std::string format = arguments.text("--format", "text");
  if (format != "text") arguments.refuse({"--width", "--color"}, "--format " + format);
  for (const std::string_view option : {"--export", "--check"}) {
    if (!arguments.has(option)) continue;
    if (format != "text" && format != "json") arguments.refuse({option}, "--format " + format);
    arguments.refuse({"--element", "--lane", "--register", "--compare", "--compare-instruction", "--compare-wave",
                      "--compare-modifiers", "--color"},
                     option);
  }
  if (arguments.has("--export")) {
    arguments.refuse({"--check", "--width"}, "--export");
    print_exports(arguments, operations.front(), operands);
  } else if (arguments.has("--check")) {
    return print_checks(arguments, operations.front(), operands);
  } else if (arguments.has_any({"--element", "--lane", "--register"})) {
    if (arguments.has("--element")) arguments.refuse({"--lane", "--register"}, "--element");
    if (format == "svg") arguments.refuse({"--element", "--lane", "--register"}, "--format svg");
    note_unused(arguments, {"--color"}, "answers to questions have none");
    print_answers(arguments, operations, operands);
  } else if (operations.size() > 1) {
    return print_differences(arguments, operations, operands);
  } else {
    print_layouts(arguments, operations, operands);
  }
  return Exit::kSuccess;
}

Exit layout(const Arguments& arguments) {
  const std::vector<Operation> operations = operations_from(arguments);
  const Exit exit = print_what_is_asked(arguments, operations);
  for (const Operation& op : operations) {
    for (const std::string& note : op.evidence.notes) print_note(note);
  }
  return exit;
}

std::vector<Option> layout_options() {
  return {
      {.name = "--format",
       .choices = {"text", "json", "csv", "markdown", "svg"},
       .help = "Default: text.",
       .heading = "Output"},
      {.name = "--width", .value = "N", .help = "Columns of text; 0 for no limit. Default: the window's."},
      {.name = "--color",
       .choices = {"auto", "always", "never"},
       .help = "Default: on a terminal, unless NO_COLOR is set."},
      {.name = "--element",
       .value = "A[3][70]",
       .help = "Where is this element?",
       .repeats = true,
       .heading = "Questions"},
      {.name = "--lane", .value = "N", .help = "What is in this lane?"},
      {.name = "--register", .value = "vN", .help = "What is in this register, of the --lane or of every lane?"},
      {.name = "--compare",
       .value = "TARGET",
       .help = "Show what differs on this target. The exit status is 1 if anything does.",
       .heading = "Comparing"},
      {.name = "--compare-instruction", .value = "INSTR", .help = "Compare with another instruction."},
      {.name = "--compare-wave", .choices = {"32", "64"}, .help = "Compare with another wave size."},
      {.name = "--compare-modifiers", .value = "TEXT", .help = "Compare with other modifiers."},
      {.name = "--export",
       .choices = {"c", "triton", "gluon", "cute", "flydsl", "iree"},
       .help = "Print the layout as C index expressions, linear-layout bases, a thread-value layout, or IREE's.",
       .repeats = true,
       .heading = "Code generators"},
      {.name = "--check",
       .value = "LAYOUT",
       .file = FileUse::kRead,
       .help = "Is this the hardware's layout, a renumbering of k, or wrong (exit status 1)? It is in any of those "
               "forms: the text itself, a file, or - for standard input."},
  };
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
                         modifiers_option()},
                        operand_format_options(),
                        layout_options()}),
      .examples =
          {{"Which lane holds which element of A?", "layout -t mi300x v_mfma_f32_16x16x16_f16 --operand a"},
           {"Where are A's scales?", "layout -t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --operand scale_a"},
           {"Where is A[3][70]?", "layout -t gfx950 v_mfma_f32_16x16x128_f8f6f4 --element 'A[3][70]'"},
           {"What is in lane 19, v5?", "layout -t gfx1201 v_wmma_f32_16x16x16_f16 --lane 19 --register v5"},
           {"Did anything move between MI200 and MI300?", "layout -t gfx90a v_mfma_f32_32x32x8f16 --compare gfx942"},
           {"Index expressions for a kernel", "layout -t gfx942 v_mfma_f32_32x32x8_f16 --operand d --export c"},
           {"Is my compiler's layout right?",
            "layout -t gfx1201 v_wmma_f32_16x16x16_f16 --operand a --check '((16,2),8):((1,128),16)'"},
           {"A table for a code generator",
            "layout -t gfx1201 v_swmmac_f32_16x16x32_f16 --operand index --modifiers index_key:1 --format json"}},
      .run = layout,
  };
}

}  // namespace wavemma
