#include "wavemma/validation/diagnose/diagnose.h"

#include <fmt/core.h>

#include <utility>

#include "tools/cli/input/judgement.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/output/progress.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

struct DiagnoseArgs {
  GemmRequest request;
  OperandSpecs operands;
  std::string got;
  std::optional<OutputFormat> format;
};

Diagnosis diagnose_with_progress(const DiagnoseArgs& args) {
  GivenOperands given = read_operands(args.request, args.operands);
  DiagnoseOptions options{given[Operand::kA], given[Operand::kB], unnamed_in(args.request)};
  GemmRequest request = args.request;
  options.widening = widen_if_needed(request, given);
  GemmProblem problem = pose_gemm(request, std::move(given), terminal_front());
  check_operands(problem, args.operands);
  // Only a rounded operand is worth its copy.
  if (options.unrounded_a.format == problem.inputs[Operand::kA].format) options.unrounded_a = {};
  if (options.unrounded_b.format == problem.inputs[Operand::kB].format) options.unrounded_b = {};
  const Tensor got = read_result(args.got, &problem.output_format());
  ProgressBar bar;
  problem.options.progress = bar.callback();
  try {
    return diagnose(problem, got, options);
  } catch (const Error& error) {
    if (got.shape == problem.whole_shape()) throw;
    throw Error(fmt::format("{}: {}", args.got, error.what()));
  }
}

Exit run_diagnose(const DiagnoseArgs& args) {
  const Diagnosis diagnosis = diagnose_with_progress(args);
  print_evidence_notes(diagnosis.evidence);
  args.format == OutputFormat::kJson ? print_json(diagnosis_json(diagnosis)) : print_text(to_string(diagnosis));
  return diagnosis.matches() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace

void declare_diagnose(CommandLine& line) {
  line.describe(
      "Find the mistake that explains a kernel's wrong output",
      "Replays candidate mistakes through the model, and reports those that reproduce every element, with their "
      "fixes. If only the order of summation differs, it prints the gemm options that give the same bits. Exit "
      "status 1 means that the output is not the model's, whatever the cause.");
  line.example("Why is this output wrong?",
               "diagnose -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --got d.npy");

  DiagnoseArgs& args = line.runs(run_diagnose);
  add_datapath(line, args.request);
  line.named({"INSTR"}).help(kOptionalInstructionHelp);
  line.add("--got TENSOR", args.got, "The kernel's output: all of D, in any format.")
      .file(FileUse::kReadTensor)
      .required();
  add_group(line, args.request, OptionGroup::kThreads);
  add_format(line, args.format);
  add_operands(line, args.operands);
  add_group(line, args.request, OptionGroup::kTransposes);
  add_schedule(line, args.request);
}

}  // namespace wavemma
