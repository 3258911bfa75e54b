#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tools/cli/input/options.h"
#include "tools/cli/output/layout_views.h"
#include "wavemma/io/files/input_file.h"
#include "wavemma/render/layout_export.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/layout_check.h"

namespace wavemma {
namespace {

struct LayoutArgs {
  GemmRequest request;
  LayoutView view;
  GemmRequest compared;  ///< What differs in the second instruction.
  std::vector<LayoutForm> exports;
  std::optional<std::string> check;
};

/// A target that lacks the first one's name is compared by its nearest instruction.
Operation second_operation(const LayoutArgs& args, const Operation& first) {
  const GemmRequest& compared = args.compared;
  const Target& target = compared.target ? find_target(*compared.target) : *first.instruction->target;
  const std::optional<int> wave = requested_wave(compared);
  const std::string modifiers = compared.modifiers.value_or(args.request.modifiers.value_or(""));
  const OperationOptions options{.wave = wave ? wave : requested_wave(args.request), .modifiers = modifiers};
  try {
    return find_operation(target.name, compared.instruction.value_or(*args.request.instruction), options);
  } catch (const Error&) {
    if (compared.instruction || !modifiers.empty()) throw;
    return counterpart_of(first, target, options.wave);
  }
}

/// The instruction, and the one that it is compared with, if any.
std::vector<Operation> operations_from(const LayoutArgs& args) {
  const Operation first = requested_operation(args.request);
  const GemmRequest& compared = args.compared;
  if (!compared.target && !compared.instruction && !compared.wave && !compared.modifiers) return {first};
  try {
    return {first, requested_formats(args.request, second_operation(args, first)).operation()};
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}\nThat is about the second instruction, which --compare, --compare-instruction, "
                    "--compare-wave and --compare-modifiers choose.",
                    error.what()));
  }
}

std::vector<Operand> operands_from(const LayoutArgs& args, std::span<const Operation> operations) {
  const auto exists = [&](Operand operand) {
    return std::ranges::any_of(operations, [&](const Operation& op) { return op.instruction->has(operand); });
  };
  std::vector<Operand> operands = args.view.named_operands;
  for (const Operand operand : operands) {
    // This throws before anything is printed.
    if (!exists(operand)) static_cast<void>(operations.front().format(operand));
  }
  if (operands.empty()) std::ranges::copy_if(kAllOperands, std::back_inserter(operands), exists);
  return operands;
}

void print_exports(const LayoutArgs& args, const Operation& op, std::span<const Operand> operands) {
  const bool json = args.view.format == OutputFormat::kJson;
  std::vector<LayoutExport> exports;
  for (const LayoutForm form : args.exports) {
    for (const Operand operand : operands) exports.push_back(export_layout(op, operand, form));
  }
  const auto impossible = [](const LayoutExport& exported) { return !exported.obstacle.empty(); };
  if (!json && std::ranges::all_of(exports, impossible)) throw Error(exports.front().obstacle);
  for (const LayoutExport& exported : exports) {
    if (json) {
      print_json(exported.json);
    } else {
      fmt::print("{}{}", &exported == &exports.front() ? "" : "\n", exported.text);
    }
    if (impossible(exported)) print_note(exported.obstacle);
  }
}

Exit print_checks(const LayoutArgs& args, const Operation& op) {
  constexpr std::int64_t kLongestText = 4 << 20;
  const std::optional<Operand> operand = args.view.only_operand("--check");
  const std::string& given = *args.check;
  std::error_code ignored;
  const bool is_file = given.find_first_of("=([{") == std::string::npos || std::filesystem::exists(given, ignored);
  const std::vector<LayoutCheck> checks =
      check_layouts(op, is_file ? read_text_file(given, kLongestText) : given, operand,
                    !is_file       ? "--check"
                    : given == "-" ? "standard input"
                                   : given);
  const int width = args.view.style().width;
  for (const LayoutCheck& check : checks) {
    args.view.format == OutputFormat::kJson ? print_json(to_json(check))
                                            : print_text(to_string(check, width > 0 ? width : kTextWidth));
  }
  return std::ranges::count(checks, LayoutVerdict::kWrong, &LayoutCheck::verdict) == 0 ? Exit::kSuccess
                                                                                       : Exit::kDifference;
}

Exit print_what_is_asked(const LayoutArgs& args, std::span<const Operation> operations) {
  const LayoutView& view = args.view;
  const std::vector<Operand> operands = operands_from(args, operations);
  if (args.check) return print_checks(args, operations.front());
  if (!args.exports.empty()) {
    print_exports(args, operations.front(), operands);
  } else if (!view.elements.empty() || view.lane || view.reg) {
    print_answers(view, operations, operands);
  } else if (operations.size() > 1) {
    return print_differences(view, operations, operands);
  } else {
    print_layouts(view, operations, operands);
  }
  return Exit::kSuccess;
}

Exit run_layout(const LayoutArgs& args) {
  const std::vector<Operation> operations = operations_from(args);
  const Exit exit = print_what_is_asked(args, operations);
  for (const Operation& op : operations) {
    for (const std::string& note : op.evidence.notes) print_note(note);
  }
  return exit;
}

Operand operand_named(const Argument& argument) { return find_operand(argument.text); }

int register_number(const Argument& argument) {
  const std::string text = to_lower(trim(argument.text));
  const auto number = parse_integer(text.substr(text.starts_with('v') || text.starts_with('a') ? 1 : 0));
  if (!number || *number < 0 || *number >= 1024) argument.refuse("one register, such as v5 or 5");
  return static_cast<int>(*number);
}

}  // namespace

void declare_layout(CommandLine& line) {
  line.describe("Show the lane, register and bits of each element",
                "Registers are counted from the operand's first. JSON is one layout table a line, for each operand.");
  line.example("Which lane holds which element of A?", "layout -t mi300x v_mfma_f32_16x16x16_f16 --operand a");
  line.example("Where are A's scales?", "layout -t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --operand scale_a");
  line.example("Where is A[3][70]?", "layout -t gfx950 v_mfma_f32_16x16x128_f8f6f4 --element 'A[3][70]'");
  line.example("What is in lane 19, v5?", "layout -t gfx1201 v_wmma_f32_16x16x16_f16 --lane 19 --register v5");
  line.example("Did anything move between MI200 and MI300?", "layout -t gfx90a v_mfma_f32_32x32x8f16 --compare gfx942");
  line.example("Index expressions for a kernel", "layout -t gfx942 v_mfma_f32_32x32x8_f16 --operand d --export c");
  line.example("Is my compiler's layout right?",
               "layout -t gfx1201 v_wmma_f32_16x16x16_f16 --operand a --check '((16,2),8):((1,128),16)'");
  line.example("A table for a code generator",
               "layout -t gfx1201 v_swmmac_f32_16x16x32_f16 --operand index --modifiers index_key:1 --format json");

  LayoutArgs& args = line.runs(run_layout);
  LayoutView& view = args.view;
  add_group(line, args.request, OptionGroup::kInstruction);
  line.named({"INSTR"}).required();
  line.add("--operand OPERAND", view.named_operands,
           "a, b, c, d, index, scale_a or scale_b. Default: all that the instruction has.", operand_named);
  add_group(line, args.request, OptionGroup::kFormats);

  line.section("Output");
  line.add("--format text|json|csv|markdown|svg", view.format, "Default: text.");
  const Options width =
      line.add("--width N", view.width, "Columns of text; 0 for no limit. Default: the window's.", IntegerIn{0, 10000});
  const Options colour = add_colour(line, view.colour);

  line.section("Questions");
  const Options element = line.add("--element A[3][70]", view.elements, "Where is this element?");
  line.add("--lane N", view.lane, "What is in this lane?", IntegerIn{0, 63}).excludes(element);
  line.add("--register vN", view.reg, "What is in this register, of the --lane or of every lane?", register_number)
      .excludes(element);
  const Options questions = line.in_section();

  line.section("Comparing");
  line.add("--compare TARGET", args.compared.target,
           "Show what differs on this target. Exit status 1 if anything does.");
  line.add("--compare-instruction INSTR", args.compared.instruction, "Compare with another instruction.");
  line.add("--compare-wave 32|64", args.compared.wave, "Compare with another wave size.");
  line.add("--compare-modifiers TEXT", args.compared.modifiers, "Compare with other modifiers.");
  const Options comparing = line.in_section();

  line.section("Code generators");
  line.add("--export c|triton|gluon|cute|flydsl|iree", args.exports,
           "Print the layout as C index expressions, linear-layout bases, a thread-value layout, or IREE's.")
      .excludes(width);
  line.add("--check LAYOUT", args.check,
           "Is this the hardware's layout, a renumbering of k, or wrong (exit status 1)? It is in any of those forms: "
           "the text itself, a file, or - for standard input.")
      .file(FileUse::kRead);
  const Options generators = line.in_section();
  generators.excludes(generators + questions + comparing + colour);

  line.check([=, &view] {
    if (view.format != OutputFormat::kText) (width + colour).refuse("a --format other than text");
    if (view.format > OutputFormat::kJson) generators.refuse("a --format other than text or json");
    if (view.format == OutputFormat::kSvg) questions.refuse("--format svg");
    if (!questions.given().empty()) colour.note("has no effect on the answers to questions");
  });
}

}  // namespace wavemma
