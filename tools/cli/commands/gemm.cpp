#include <fmt/format.h>

#include "tools/cli/input/operands.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/output/saving.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/golden/digest.h"
#include "wavemma/validation/golden/manifest.h"
#include "wavemma/validation/problem/description.h"
#include "wavemma/validation/problem/gemm_parts.h"

namespace wavemma {
namespace {

struct GemmArgs {
  GemmRequest request;
  OperandSpecs operands;
  std::optional<GemmSize> random;
  std::uint64_t seed = 0;
  std::optional<std::string> output;
  std::optional<std::string> rows;
  std::optional<std::string> cols;
  std::optional<Index> sample;
  std::optional<OutputFormat> format;
  std::optional<std::string> got;
  JudgementArgs judgement;
};

/// What a run found out.
struct Outcome {
  TensorResult result;
  double seconds = 0;
  Sha256 hash;  ///< Begun while D was computed.
  std::string digest;
  std::optional<ErrorSummary> error;
  std::optional<Judgement> judgement;
};

void select_part(const GemmArgs& args, GemmProblem& problem) {
  const GemmSize size = problem.size();
  if (args.rows) problem.options.rows = parse_index_list(*args.rows, size.m, "--rows");
  if (args.cols) problem.options.cols = parse_index_list(*args.cols, size.n, "--cols");
  if (!args.sample) return;
  problem.sample = choose_sample(problem, *args.sample, args.seed);
  if (std::ssize(problem.sample) < *args.sample)
    print_note(fmt::format("--sample asks for more than the {} elements that there are", problem.sample.size()));
}

Outcome compute_with_progress(GemmProblem& problem) {
  ProgressBar bar;
  problem.options.progress = bar.callback();
  Outcome outcome;
  outcome.result = compute(problem, [&](std::span<const std::byte> start) { outcome.hash.advance(start); });
  outcome.seconds = bar.seconds();
  problem.options.progress = {};
  return outcome;
}

Judgement judge(const GemmArgs& args, const GemmProblem& problem, const TensorResult& result, const KernelOutput& got) {
  const CompareOptions options = compare_options(args.judgement, compare_defaults(problem, result.evidence));
  Judgement judgement{.comparison = compare_result(problem, result.d, got.codes, options),
                      .batched = problem.batches() > 1};
  if (args.judgement.bound && !judgement.comparison.matches())
    judgement.bound = check_bound(problem, got.typed(), options);
  return judgement;
}

std::string describe_problem(const GemmArgs& args, const GemmProblem& problem) {
  const GemmSize size = problem.size();
  std::string text =
      fmt::format("{}x{}x{}, {} x {} -> {}", size.m, size.n, size.k, problem.inputs[Operand::kA].format->name,
                  problem.inputs[Operand::kB].format->name, problem.output_format().name);
  if (problem.batches() > 1) text += fmt::format(", {} batches", problem.batches());
  if (args.random) text += fmt::format(", random with seed {}", args.seed);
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

void print_summary(const GemmArgs& args, const GemmProblem& problem, const Outcome& outcome) {
  const Tensor& d = outcome.result.d;
  fmt::print("{}\n", describe_operation(problem.datapath.operation));
  print_field("problem", describe_problem(args, problem));
  print_field("schedule", describe_schedule(problem.datapath.operation, problem.options));
  if (d.shape != problem.whole_shape()) {
    print_field("part", fmt::format("{} {} of D", shape_text(d.shape),
                                    problem.sample.empty() ? "elements" : "sampled elements"));
  }
  print_field("time", describe_time(problem, outcome));
  print_field("evidence", describe_evidence(problem.datapath, outcome.result.evidence));
  print_field("error", describe_error(outcome));
  print_field("sha256", outcome.digest);
  if (args.output) print_field("saved", *args.output);
  if (outcome.judgement) return print_judgement(*outcome.judgement);
  for (Index i = 0; i < std::ssize(problem.sample); ++i) {
    fmt::print("D{} = {}\n", place_text(problem.sample[i], problem.batches() > 1), code_text(*d.format, d.at(i)));
  }
}

Json summary_json(const GemmArgs& args, const GemmProblem& problem, const Outcome& outcome) {
  const Tensor& d = outcome.result.d;
  Json summary = Json::object();
  set_datapath(summary, problem.datapath);
  set_gemm(summary, problem.datapath, problem.size(), problem.options, problem.output_format());
  if (args.random || args.sample) summary.set("seed", args.seed);
  set_evidence(summary, outcome.result.evidence);
  summary.set("seconds", outcome.seconds);
  summary.set(
      "d", Json::object({{"format", d.format->name}, {"shape", Json::array_of(d.shape)}, {"sha256", outcome.digest}}));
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

GemmProblem pose_problem(const GemmArgs& args) {
  if (args.random) return pose_random_gemm(args.request, *args.random, args.seed, terminal_front());
  // The tolerance depends on all of the operands.
  if (args.judgement.bound) return read_problem(args.request, args.operands);
  GemmProblem problem =
      pose_gemm_part(args.request, read_operands(args.request, args.operands), args.rows, args.cols, terminal_front());
  check_operands(problem, args.operands);
  return problem;
}

/// Each of these takes one thread, and together they would take as long as a GEMM on many.
void save_and_summarise(const GemmArgs& args, const GemmProblem& problem, Outcome& outcome) {
  constexpr Index kWorthThreads = 1 << 16;
  const Tensor& d = outcome.result.d;
  parallel_for(3, d.entries() < kWorthThreads ? 1 : problem.options.threads, [&](Index task, int /*worker*/) {
    if (task == 0 && args.output) save_tensors({{*args.output, d}});
    if (task == 1) outcome.digest = digest_of(d, outcome.hash);
    if (task == 2) outcome.error = measure_error(problem, d);
  });
}

Exit run_gemm(const GemmArgs& args) {
  if (args.output) check_tensor_outputs({&*args.output, 1});
  GemmProblem problem = pose_problem(args);
  select_part(args, problem);
  const std::optional<KernelOutput> got = read_got(args.got, problem);

  Outcome outcome = compute_with_progress(problem);
  print_evidence_notes(outcome.result.evidence);
  if (args.output && is_standard_output(*args.output)) {
    save_tensors({{*args.output, outcome.result.d}});
    return Exit::kSuccess;
  }
  save_and_summarise(args, problem, outcome);
  if (got) outcome.judgement = judge(args, problem, outcome.result, *got);
  const Exit status = outcome.judgement ? outcome.judgement->status() : Exit::kSuccess;
  args.format == OutputFormat::kJson ? print_json(summary_json(args, problem, outcome))
                                     : print_summary(args, problem, outcome);
  return status;
}

}  // namespace

void declare_gemm(CommandLine& line) {
  line.describe(
      "Compute D = A x B + C with the bits that a kernel gives",
      "Each output is a chain of the instruction over ascending tiles of K. Float arrays are rounded to "
      "the operand's format, and must fit its range. Raw codes need their format, as in a.npy:bf16, unless wavemma "
      "saved them. Tensors with more than two dimensions are batches. Exit status 1 means that --got differs.");
  line.example("A GEMM of random data, without files", "gemm -t mi300x v_mfma_f32_16x16x16_bf16 --random 512x512x512");
  line.example("The golden result for a kernel with 8 consecutive k in each lane",
               "gemm -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --k-order 8 -o d.npy");
  line.example("Spot-check a kernel's output",
               "gemm -t gfx942 v_mfma_f32_32x32x8_f16 --a a.npy --b b.npy --sample 1000 --got d.npy");

  GemmArgs& args = line.runs(run_gemm);
  add_datapath(line, args.request);
  line.named({"INSTR"}).help(kOptionalInstructionHelp);
  add_operands(line, args.operands);
  add_group(line, args.request, OptionGroup::kTransposes);
  const Options operands = line.in_section();
  line.add("--random MxNxK", args.random, "Make random operands of this size instead.", gemm_size).excludes(operands);
  const Options seed = add_seed(line, args.seed);
  add_schedule(line, args.request);

  line.section("Result");
  line.add("-o,--output TENSOR", args.output,
           "Where D goes: d.npy, d.safetensors:NAME, d.bin, d.csv, or - for text on standard output.")
      .file(FileUse::kWriteTensor);
  line.add("--rows LIST", args.rows, "Only these rows of D: 0-3,8 or 16:32.");
  line.add("--cols LIST", args.cols, "Only these columns.");
  line.add("--sample N", args.sample, "Only N elements, chosen by the seed.", IntegerIn{1, 1 << 20});
  add_group(line, args.request, OptionGroup::kThreads);
  const Options format = add_format(line, args.format);
  const Options got =
      line.add("--got TENSOR", args.got, "A kernel's output to compare with: all of D, or the computed part.");
  add_judgement(line, args.judgement).needs(got.file(FileUse::kReadTensor));

  line.check([=, &args] {
    if (!args.random && operands.given().empty())
      throw Error("gemm needs --a and --b, or --random MxNxK; see 'wavemma gemm --help'");
    if (!args.random && !args.sample) seed.refuse("given operands, unless it is for --sample");
    if (args.output && is_standard_output(*args.output)) (format + got).refuse("D on standard output");
  });
}

}  // namespace wavemma
