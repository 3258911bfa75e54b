#include "wavemma/validation/diagnose/diagnose.h"

#include <fmt/core.h>

#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/judgement.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

Diagnosis diagnose_with_progress(const Arguments& arguments) {
  OperandTensors as_read;
  GemmProblem problem = problem_from(arguments, &as_read);
  note_idle_schedule_options(arguments);
  const Tensor got = read_result(arguments.text("--got"), &problem.output_format());
  ProgressBar bar;
  problem.options.progress = bar.callback();
  try {
    return diagnose(problem, got, {std::move(as_read[Operand::kA]), std::move(as_read[Operand::kB])});
  } catch (const Error& error) {
    if (got.shape == problem.whole_shape()) throw;
    throw Error(fmt::format("{}: {}", arguments.text("--got"), error.what()));
  }
}

Exit run_diagnose(const Arguments& arguments) {
  const Diagnosis diagnosis = diagnose_with_progress(arguments);
  print_evidence_notes(diagnosis.evidence);
  wants_json(arguments) ? print_json(diagnosis_json(diagnosis)) : fmt::print("{}", to_string(diagnosis));
  return diagnosis.matches() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace

Command diagnose_command() {
  return {
      .name = "diagnose",
      .summary = "Find the mistake that explains a kernel's wrong output",
      .description =
          "Replays candidate mistakes through the model, and reports those that reproduce every element, with their "
          "fixes. If only the order of summation differs, it prints the gemm options that give the same bits. Exit "
          "status 1 means that the output is not the model's, whatever the cause.",
      .options = join_options({
          datapath_options(),
          gemm_input_options(),
          {{.name = "--got",
            .value = "TENSOR",
            .file = FileUse::kReadTensor,
            .help = "The kernel's output: all of D, in any format.",
            .required = true}},
          schedule_options(),
          {threads_option(), format_option()},
      }),
      .examples = {{"Why is this output wrong?",
                    "diagnose -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --got d.npy"}},
      .run = run_diagnose,
  };
}

}  // namespace wavemma
