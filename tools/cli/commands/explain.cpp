#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/options.h"
#include "tools/cli/input/question.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/terminal.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

std::vector<Option> versus_options() {
  return {
      {.name = "--vs-target",
       .value = "TARGET",
       .help = "Another target, with its nearest instruction unless the next option names one.",
       .heading = "Side by side with"},
      {.name = "--vs-instruction", .value = "INSTR", .help = "Another instruction."},
      {.name = "--vs-wave", .choices = {"32", "64"}, .help = "Another wave size."},
      {.name = "--vs-modifiers", .value = "TEXT", .help = "Other modifiers."},
      {.name = "--vs-mode", .value = "TEXT", .help = "Another MODE."},
      {.name = "--vs-arithmetic", .value = "MODEL", .file = FileUse::kRead, .help = "Another model, such as 'exact'."},
      {.name = "--vs-k-order", .value = "ORDER", .help = "Another k order."},
      {.name = "--vs-split-k", .value = "PARTS", .help = "K in so many parts; 1 for no split."}};
}

/// Another instruction reads the first one's formats if it can, and has no other modifiers of it.
Operation second_operation(const Arguments& arguments, const Operation& first) {
  const Instruction& own = *first.instruction;
  const Target& target = arguments.has("--vs-target") ? find_target(arguments.text("--vs-target")) : *own.target;
  std::optional<int> wave = wave_from(arguments, "--vs-target", "--vs-wave");
  if (!wave && &target == own.target) wave = own.wave;
  const Operation named = arguments.has("--vs-instruction")
                              ? find_operation(target.name, arguments.text("--vs-instruction"), {.wave = wave})
                          : &target == own.target ? first
                                                  : counterpart_of(first, target, wave);
  const bool is_same = named.instruction->mnemonic == own.mnemonic;
  const std::string modifiers = arguments.text("--vs-modifiers", to_string((is_same ? first : named).modifiers));
  const Mode mode = arguments.has("--vs-mode") ? parse_mode(arguments.text("--vs-mode")) : first.mode;
  Operation second = find_operation(target.name, named.instruction->mnemonic,
                                    {wave.value_or(named.instruction->wave), modifiers, mode, first.encoding});
  try {
    return with_formats(second, {first.a, first.b, first.scale_a, first.scale_b});
  } catch (const Error&) {
    return second;
  }
}

/// The command line that would explain the second side alone.
Arguments second_arguments(const Arguments& arguments, const Operation& first, const Operation& second) {
  std::map<std::string_view, std::string> values;
  for (const Option& option : explain_input_options()) {
    if (arguments.has(option.name)) values[option.name] = arguments.text(option.name);
  }
  if (second.instruction->target != first.instruction->target) values.erase("--arithmetic");
  for (const std::string_view name : {"--arithmetic", "--k-order", "--split-k"}) {
    const std::string versus = fmt::format("--vs{}", name.substr(1));
    if (arguments.has(versus)) values[name] = arguments.text(versus);
  }
  if (arguments.integer("--vs-split-k", 1, 4096) == 1) {
    values.erase("--split-tile");
    values.erase("--reduction");
  }
  for (const std::string_view name : {"--a-format", "--b-format", "--scale-a-format", "--scale-b-format"})
    values.erase(name);
  values["--target"] = second.instruction->target->name;
  values["INSTR"] = second.instruction->mnemonic;
  values["--wave"] = std::to_string(second.instruction->wave);
  values["--modifiers"] = to_string(second.modifiers);
  values["--mode"] = to_string(second.mode);
  Arguments changed;
  for (const auto& [name, value] : values) changed.add(name, value);
  return changed;
}

/// Operands in other formats are read from their files a second time.
void refuse_piped_operands(const Arguments& arguments) {
  for (const Option& option : operand_options()) {
    const std::string path = input_path(arguments.text(option.name));
    if (std::error_code ignored; path == "-" || std::filesystem::is_fifo(path, ignored)) {
      throw Error(fmt::format("the second instruction reads {} again, in its own formats; give a file, not a pipe",
                              option.name));
    }
  }
}

Explanation second_side(const Arguments& arguments, const Question& question) {
  const Explanation& first = question.explanation;
  const Operation& own = first.datapath.operation;
  const Operation operation = second_operation(arguments, own);
  Arguments changed = second_arguments(arguments, own, operation);
  const Datapath datapath = datapath_from(changed, operation);
  const bool same_registers = operation.instruction == own.instruction && to_string(operation) == to_string(own) &&
                              !arguments.has_any({"--vs-k-order", "--vs-split-k"});
  if (question.with_datapath && same_registers) return question.with_datapath(datapath);
  if (question.from_tensors && first.size && (*operation.a != *own.a || *operation.b != *own.b)) {
    refuse_piped_operands(arguments);
    changed.add("--gemm", "");
    return question_from(changed, &first).explanation;
  }
  GemmOptions options = gemm_options_from(changed);
  if (!first.size && options.schedule.k_order.empty()) options.schedule.k_order = "isa";
  return explain_again(first, datapath, options);
}

void print_explained(const Arguments& arguments, const auto& explained) {
  if (arguments.has("--steps") && arguments.text("--steps").empty())
    throw Error("--steps is empty; give all, none, list, or numbers such as 0-3,17");
  const ExplainView view{.steps = arguments.text("--steps"), .colour = terminal_style_from(arguments).colour};
  if (wants_json(arguments)) return print_json(explanation_json(explained, view));
  fmt::print("{}", explanation_text(explained, view));
}

Exit explain(const Arguments& arguments) {
  if (wants_json(arguments)) arguments.refuse({"--color"}, "--format json");
  const Question question = question_from(arguments);
  note_idle_schedule_options(arguments);
  EvidenceNotes notes;
  notes.print(question.explanation.evidence);
  if (!has_any(arguments, versus_options())) {
    print_explained(arguments, question.explanation);
    return Exit::kSuccess;
  }
  Explanation second = second_side(arguments, question);
  notes.print(second.evidence);
  print_explained(arguments, side_by_side(question.explanation, std::move(second)));
  return Exit::kSuccess;
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Show how one output got its bits, step by step",
      .description =
          "Follows one element of an instruction, a case or a GEMM: where each factor came from, which bits were "
          "dropped, how the sum was rounded, and what made it NaN. The operands are those of run and gemm. See "
          "docs/explain.md.",
      .options = join_options({
          explain_input_options(),
          versus_options(),
          {{.name = "--steps",
            .value = "LIST",
            .help = "The steps to show in full: 0-3,17, all or none; list gives every step a line. Default: the most "
                    "telling, and in JSON all.",
            .heading = "Output"},
           format_option(),
           {.name = "--color",
            .choices = {"auto", "always", "never"},
            .help = "Dropped bits in red. Default: on a terminal, unless NO_COLOR is set."}},
      }),
      .examples = {{"Why is 2 - 1 not 1 on RDNA3?",
                    R"(explain -t gfx1100 v_wmma_f32_16x16x16_f16 --a "2 -1" --b "1; 1")"},
                   {"One output of a GEMM on two targets",
                    "explain -t gfx942 v_mfma_f32_16x16x16_f16 --random 64x64x256 --element 3,5 --vs-target gfx1201"},
                   {"Where does the k order begin to matter?",
                    "explain -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --element 3,5 --vs-k-order isa"},
                   {"A case that fails verify", "explain --cases cases.jsonl --line 1"}},
      .run = explain,
  };
}

}  // namespace wavemma
