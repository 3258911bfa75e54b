#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "tools/cli/input/question.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

struct ExplainArgs {
  QuestionArgs question;
  GemmRequest versus;  ///< What differs on the second side.
  bool has_versus = false;
  std::string steps;
  std::optional<OutputFormat> format;
  ColourUse colour = ColourUse::kAuto;
};

/// Another instruction reads the first one's formats if it can, and has no other modifiers of it.
Operation versus_operation(const GemmRequest& versus, const Operation& first) {
  const Instruction& own = *first.instruction;
  const Target& target = versus.target ? find_target(*versus.target) : *own.target;
  std::optional<int> wave = requested_wave(versus);
  if (!wave && &target == own.target) wave = own.wave;
  const Operation named = versus.instruction      ? find_operation(target.name, *versus.instruction, {.wave = wave})
                          : &target == own.target ? first
                                                  : counterpart_of(first, target, wave);
  const bool is_same = named.instruction->mnemonic == own.mnemonic;
  const std::string modifiers = versus.modifiers.value_or(to_string((is_same ? first : named).modifiers));
  const Mode mode = versus.mode ? parse_mode(*versus.mode) : first.mode;
  Operation second = find_operation(target.name, named.instruction->mnemonic,
                                    {wave.value_or(named.instruction->wave), modifiers, mode, first.encoding});
  try {
    return with_formats(second, {first.a, first.b, first.scale_a, first.scale_b});
  } catch (const Error&) {
    return second;
  }
}

/// The request that would explain the second side alone.
GemmRequest versus_request(GemmRequest request, const GemmRequest& versus, const Operation& first,
                           const Operation& second) {
  if (versus.arithmetic || second.instruction->target != first.instruction->target) {
    request.arithmetic = versus.arithmetic;
    request.loaded_arithmetic = requested_arithmetic(versus);
  }
  if (versus.k_order) request.k_order = versus.k_order;
  if (versus.split_k) set_split_k(request, *versus.split_k);
  request.a_format = request.b_format = request.scale_a_format = request.scale_b_format = std::nullopt;
  request.target = second.instruction->target->name;
  request.instruction = second.instruction->mnemonic;
  request.wave = second.instruction->wave;
  request.modifiers = to_string(second.modifiers);
  request.mode = to_string(second.mode);
  return request;
}

/// Operands in other formats are read from their files a second time.
void refuse_piped_operands(const OperandSpecs& specs) {
  for (const auto& [operand, spec] : specs) {
    const std::string path = input_path(spec.value_or(""));
    if (std::error_code ignored; path == "-" || std::filesystem::is_fifo(path, ignored)) {
      throw Error(fmt::format("the second instruction reads {} again, in its own formats; give a file, not a pipe",
                              flag_of(operand)));
    }
  }
}

Explanation second_side(QuestionArgs args, const GemmRequest& versus, const Question& question) {
  const Explanation& first = question.explanation;
  const Operation& own = first.datapath.operation;
  const Operation operation = versus_operation(versus, own);
  args.request = versus_request(args.request, versus, own, operation);
  const Datapath datapath = requested_datapath(args.request, operation);
  const bool same_registers = operation.instruction == own.instruction && to_string(operation) == to_string(own) &&
                              !versus.k_order && !versus.split_k;
  if (question.with_datapath && same_registers) return question.with_datapath(datapath);
  if (question.from_tensors && first.size && (*operation.a != *own.a || *operation.b != *own.b)) {
    refuse_piped_operands(args.operands);
    args.is_gemm = true;
    args.element = {first.batch.value_or(first.block), first.d.row, first.d.col};
    return question_from(args).explanation;
  }
  GemmOptions options = to_gemm_options(args.request);
  if (!first.size && options.schedule.k_order.empty()) options.schedule.k_order = "isa";
  return explain_again(first, datapath, options);
}

Exit print_explained(const ExplainArgs& args, const auto& explained) {
  const ExplainView view{.steps = args.steps, .colour = terminal_style(args.colour).colour};
  args.format == OutputFormat::kJson ? print_json(explanation_json(explained, view))
                                     : print_text(explanation_text(explained, view));
  return Exit::kSuccess;
}

Exit run_explain(const ExplainArgs& args) {
  QuestionArgs asked = args.question;
  asked.request.loaded_arithmetic = requested_arithmetic(asked.request);  // Both sides use it, and it may be a pipe.
  const Question question = question_from(asked);
  EvidenceNotes notes;
  notes.print(question.explanation.evidence);
  if (!args.has_versus) return print_explained(args, question.explanation);
  Explanation second = second_side(asked, args.versus, question);
  notes.print(second.evidence);
  return print_explained(args, side_by_side(question.explanation, std::move(second)));
}

}  // namespace

void declare_explain(CommandLine& line) {
  line.describe("Show how one output got its bits, step by step",
                "Follows one element of an instruction, a case or a GEMM: where each factor came from, which bits were "
                "dropped, how the sum was rounded, and what made it NaN. The operands are those of run and gemm. See "
                "docs/explain.md.");
  line.example("Why is 2 - 1 not 1 on RDNA3?", R"(explain -t gfx1100 v_wmma_f32_16x16x16_f16 --a "2 -1" --b "1; 1")");
  line.example("One output of a GEMM on two targets",
               "explain -t gfx942 v_mfma_f32_16x16x16_f16 --random 64x64x256 --element 3,5 --vs-target gfx1201");
  line.example("Where does the k order begin to matter?",
               "explain -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --element 3,5 --vs-k-order isa");
  line.example("A case that fails verify", "explain --cases cases.jsonl --line 1");

  ExplainArgs& args = line.runs(run_explain);
  add_question(line, args.question);

  line.section("Side by side with");
  line.add("--vs-target TARGET", args.versus.target,
           "Another target, with its nearest instruction unless --vs-instruction names one.");
  line.add("--vs-instruction INSTR", args.versus.instruction, "Another instruction.");
  line.add("--vs-wave 32|64", args.versus.wave, "Another wave size.");
  line.add("--vs-modifiers TEXT", args.versus.modifiers, "Other modifiers.");
  line.add("--vs-mode TEXT", args.versus.mode, "Another MODE.");
  line.add("--vs-arithmetic MODEL", args.versus.arithmetic, "Another model, such as exact.").file(FileUse::kRead);
  line.add("--vs-k-order ORDER", args.versus.k_order, "Another k order.");
  line.add("--vs-split-k PARTS", args.versus.split_k, "Another split-K; 1 for none.", IntegerIn{1, 4096});
  const Options versus = line.in_section();

  line.section("Output");
  const Options steps =
      line.add("--steps LIST", args.steps,
               "The steps to show in full: 0-3,17, all or none; list prints one line for every step. "
               "Default: all in JSON or if there are few; else the first NaN or infinity, or the largest error.");
  add_format(line, args.format);
  const Options colour = add_colour(line, args.colour);
  line.check([=, &args] {
    args.has_versus = !versus.given().empty();
    if (args.format == OutputFormat::kJson) colour.refuse("--format json");
    if (!steps.given().empty() && args.steps.empty())
      throw Error("--steps is empty; give all, none, list, or numbers such as 0-3,17");
  });
}

}  // namespace wavemma
