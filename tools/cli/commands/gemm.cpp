#include <fmt/format.h>

#include <optional>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/compare/gemm_check.h"
#include "wavemma/validation/golden/digest.h"
#include "wavemma/validation/golden/manifest.h"

namespace wavemma {
namespace {

/// What a run found out.
struct Outcome {
  TensorResult result;
  double seconds = 0;
  std::optional<ErrorSummary> error;
  std::optional<Judgement> judgement;
};

void check_gemm_usage(const Arguments& arguments) {
  if (arguments.has("--random")) {
    refuse_options(arguments, operand_options(), "--random, which makes every operand");
    arguments.refuse({"--transpose-a", "--transpose-b"}, "--random");
  } else if (!arguments.has("--a") && !arguments.has("--b")) {
    throw Error("gemm needs --a and --b, or --random MxNxK; see 'wavemma gemm --help'");
  } else if (!arguments.has("--sample")) {
    arguments.refuse({"--seed"}, "given operands, unless it is for --sample");
  }
  if (!arguments.has("--got")) refuse_options(arguments, judgement_options(), "nothing to compare; add --got");
  (void)compare_options_from(arguments, {});
  if (!arguments.has("--output")) return;
  const std::string output = arguments.text("--output");
  if (is_standard_output(output)) arguments.refuse({"--format", "--got"}, "D on standard output");
  check_tensor_outputs({&output, 1});
}

void select_part(const Arguments& arguments, GemmProblem& problem) {
  constexpr Index kLargestSample = 1 << 20;
  const GemmSize size = problem.size();
  if (arguments.has("--rows")) problem.options.rows = parse_index_list(arguments.text("--rows"), size.m, "--rows");
  if (arguments.has("--cols")) problem.options.cols = parse_index_list(arguments.text("--cols"), size.n, "--cols");
  if (const auto count = arguments.integer("--sample", 1, kLargestSample)) {
    problem.sample = choose_sample(problem, *count, seed_from(arguments));
    if (std::ssize(problem.sample) < *count) {
      print_note(fmt::format("--sample asks for more than the {} elements that there are", problem.sample.size()));
    }
  }
}

Outcome compute_with_progress(GemmProblem& problem) {
  ProgressBar bar;
  problem.options.progress = bar.callback();
  Outcome outcome{.result = compute(problem), .seconds = bar.seconds()};
  problem.options.progress = {};
  return outcome;
}

Judgement judge(const Arguments& arguments, const GemmProblem& problem, const TensorResult& result,
                const KernelOutput& got) {
  const CompareOptions options = compare_options_from(
      arguments, compare_defaults(*problem.datapath.operation.instruction, result.evidence, problem.options));
  Judgement judgement{.comparison = compare_result(problem, result.d, got.codes, options),
                      .batched = problem.batches() > 1};
  if (arguments.has("--bound") && !judgement.comparison.matches())
    judgement.bound = check_bound(problem, got.typed(), options);
  return judgement;
}

std::string describe_problem(const Arguments& arguments, const GemmProblem& problem) {
  const GemmSize size = problem.size();
  std::string text =
      fmt::format("{}x{}x{}, {} x {} -> {}", size.m, size.n, size.k, problem.inputs[Operand::kA].format->name,
                  problem.inputs[Operand::kB].format->name, problem.output_format().name);
  if (problem.batches() > 1) text += fmt::format(", {} batches", problem.batches());
  if (arguments.has("--random")) text += fmt::format(", random with seed {}", seed_from(arguments));
  return text;
}

std::string describe_time(const GemmProblem& problem, const Outcome& outcome) {
  const double products = static_cast<double>(outcome.result.d.entries()) * static_cast<double>(problem.size().k);
  const bool brief = outcome.seconds < 1;
  return fmt::format("{:.{}f} {}, {:.2f} billion products a second", outcome.seconds * (brief ? 1000 : 1),
                     brief ? 1 : 2, brief ? "ms" : "s", products / outcome.seconds / 1e9);
}

std::string describe_error(const Outcome& outcome) {
  if (!outcome.error) return "not measured: with these modifiers D is not A x B + C";
  const ErrorSummary& error = *outcome.error;
  if (error.elements == 0) return "not measured: no finite element was found";
  const std::string against =
      fmt::format("against Eigen's f64 product, on {} {} elements",
                  error.elements == outcome.result.d.entries() ? "all" : "a sample of", error.elements);
  if (error.largest == 0) return "none " + against;
  return fmt::format("{:.2g} relative, at most {:.2g}, {}", error.relative, error.largest, against);
}

void print_summary(const Arguments& arguments, const GemmProblem& problem, const Outcome& outcome) {
  const Tensor& d = outcome.result.d;
  fmt::print("{}\n", describe_operation(problem.datapath.operation));
  print_field("problem", describe_problem(arguments, problem));
  print_field("schedule", describe_schedule(problem.datapath.operation, problem.options));
  if (d.shape != problem.whole_shape()) {
    print_field("part", fmt::format("{} {} of D", shape_text(d.shape),
                                    problem.sample.empty() ? "elements" : "sampled elements"));
  }
  print_field("time", describe_time(problem, outcome));
  print_field("evidence", describe_evidence(problem.datapath, outcome.result.evidence));
  print_field("error", describe_error(outcome));
  print_field("sha256", digest_of(d));
  if (arguments.has("--output")) print_field("saved", arguments.text("--output"));
  if (outcome.judgement) return print_judgement(*outcome.judgement);
  for (Index i = 0; i < std::ssize(problem.sample); ++i) {
    fmt::print("D{} = {}\n", place_text(problem.sample[i], problem.batches() > 1), code_text(*d.format, d.at(i)));
  }
}

Json summary_json(const Arguments& arguments, const GemmProblem& problem, const Outcome& outcome) {
  const Tensor& d = outcome.result.d;
  Json summary = Json::object();
  set_datapath(summary, problem.datapath);
  set_gemm(summary, problem.datapath, problem.size(), problem.options);
  if (arguments.has("--random") || arguments.has("--sample")) summary.set("seed", seed_from(arguments));
  set_evidence(summary, outcome.result.evidence);
  summary.set("seconds", outcome.seconds);
  summary.set("d",
              Json::object({{"format", d.format->name}, {"shape", Json::array_of(d.shape)}, {"sha256", digest_of(d)}}));
  const std::optional<ErrorSummary>& error = outcome.error;
  summary.set(
      "error",
      error ? Json::object({{"elements", error->elements}, {"max", error->largest}, {"relative", error->relative}})
            : Json());
  if (!problem.sample.empty()) {
    Json sample = Json::array();
    for (Index i = 0; i < d.entries(); ++i) {
      sample.push(place_json(problem.sample[i])
                      .set("code", to_hex(*d.format, d.at(i)))
                      .set("value", to_double(*d.format, d.at(i))));
    }
    summary.set("sample", sample);
  }
  if (outcome.judgement) summary.set("comparison", judgement_json(*outcome.judgement));
  return summary;
}

Exit run_gemm(const Arguments& arguments) {
  check_gemm_usage(arguments);
  GemmProblem problem = arguments.has("--random") ? random_problem(arguments) : problem_from(arguments);
  note_idle_schedule_options(arguments);
  select_part(arguments, problem);
  const std::optional<KernelOutput> got = got_from(arguments, problem);

  Outcome outcome = compute_with_progress(problem);
  print_evidence_notes(outcome.result.evidence);
  if (arguments.has("--output")) {
    save_tensors({{arguments.text("--output"), outcome.result.d}});
    if (is_standard_output(arguments.text("--output"))) return Exit::kSuccess;
  }
  outcome.error = measure_error(problem, outcome.result.d);
  if (got) outcome.judgement = judge(arguments, problem, outcome.result, *got);
  const Exit status = outcome.judgement ? outcome.judgement->status() : Exit::kSuccess;
  wants_json(arguments) ? print_json(summary_json(arguments, problem, outcome))
                        : print_summary(arguments, problem, outcome);
  return status;
}

}  // namespace

Command gemm_command() {
  return {
      .name = "gemm",
      .summary = "Compute D = A x B + C with the bits that a kernel gives",
      .description =
          "Each output is a chain of the instruction over ascending tiles of K. Float arrays are rounded to "
          "the operand's format, and must fit its range. Raw codes need their format, as in a.npy:bf16, unless wavemma "
          "saved them. Tensors with more "
          "than two dimensions are batches. Exit status 1 means that --got differs.",
      .options = join_options({
          datapath_options(),
          gemm_input_options(),
          {{.name = "--random", .value = "MxNxK", .help = "Make every operand from the seed."}, seed_option()},
          schedule_options(),
          {{.name = "--output",
            .short_name = "-o",
            .value = "TENSOR",
            .file = FileUse::kWriteTensor,
            .help = "Where D goes: d.npy, d.safetensors:NAME, d.bin, d.csv, or - for text on standard output.",
            .heading = "Result"},
           {.name = "--rows", .value = "LIST", .help = "Only these rows of D: 0-3,8 or 16:32."},
           {.name = "--cols", .value = "LIST", .help = "Only these columns."},
           {.name = "--sample", .value = "N", .help = "Only N elements, chosen by the seed."},
           threads_option(),
           format_option(),
           {.name = "--got",
            .value = "TENSOR",
            .file = FileUse::kReadTensor,
            .help = "A kernel's output to compare with: all of D, or the computed part.",
            .heading = "Checking"}},
          judgement_options(),
      }),
      .examples = {{"A GEMM of random data, without files",
                    "gemm -t mi300x v_mfma_f32_16x16x16_bf16 --random 512x512x512"},
                   {"The golden result for a kernel with 8 consecutive k in each lane",
                    "gemm -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --k-order 8 -o d.npy"},
                   {"Spot-check a kernel's output",
                    "gemm -t gfx942 v_mfma_f32_32x32x8_f16 --a a.npy --b b.npy --sample 1000 --got d.npy"}},
      .run = run_gemm,
  };
}

}  // namespace wavemma
