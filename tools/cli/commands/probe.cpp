#include "wavemma/validation/probe/probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/input/kernel_request.h"
#include "tools/cli/input/launch_arguments.h"
#include "tools/cli/input/options.h"
#include "tools/cli/input/question.h"
#include "tools/cli/output/launch_remarks.h"
#include "tools/cli/output/progress.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/gemm_kernels.h"

namespace wavemma {
namespace {

struct ProbeArgs {
  KernelRequest launch;
  GemmRequest request;
  GemmSize size;
  std::optional<Cell> element;
  std::optional<OutputFormat> format;
};

Cell cell_of(const Argument& argument) {
  const Place place = element_place(argument);
  if (place.batch != 0) argument.refuse("ROW,COL");
  return {place.row, place.col};
}

/// The parameters of a kernel that are a GEMM's matrices, and the others with `null` in their places.
struct MatrixParameters {
  struct Parameter {
    std::size_t position;
    MatrixView like;
  };

  explicit MatrixParameters(const ProbeArgs& args) : others(args.launch.arguments), request_(args.request) {
    for (std::size_t position = 0; position < others.size(); ++position) {
      const std::vector<std::string_view> words = split(others[position], ':');
      for (const Operand operand : {Operand::kA, Operand::kB, Operand::kD, Operand::kScaleA, Operand::kScaleB}) {
        if (to_lower(words.front()) != name_of(operand)) continue;
        if (!matrices.emplace(operand, Parameter{position, like_of(operand, words, args.size)}).second)
          throw Error(fmt::format("--arg {} is given twice", name_of(operand)));
        others[position] = "null";
        break;
      }
    }
    for (const Operand operand : {Operand::kA, Operand::kB, Operand::kD}) {
      if (!matrices.contains(operand))
        throw Error(fmt::format("say which parameter is {0}, as in --arg {0}:f16", name_of(operand)));
    }
  }

  [[nodiscard]] MatrixView like(Operand operand) const {
    return matrices.contains(operand) ? matrices.at(operand).like : MatrixView();
  }

  /// Between the GEMM's orientation and the kernel's.
  [[nodiscard]] MatrixView turned(Operand operand, const MatrixView& matrix) const {
    const bool of_a = operand == Operand::kA || operand == Operand::kScaleA;
    return (of_a ? request_.transpose_a : request_.transpose_b) ? matrix.transposed() : matrix;
  }

  std::map<Operand, Parameter> matrices;
  std::vector<std::string> others;

 private:
  [[nodiscard]] MatrixView like_of(Operand operand, std::span<const std::string_view> words,
                                   const GemmSize& size) const {
    if (words.size() != (is_scale(operand) ? 3 : 2))
      throw Error(fmt::format("write --arg {}:FORMAT{}", name_of(operand), is_scale(operand) ? ":ROWSxCOLS" : ""));
    const Format& format = container_format(find_format(words[1]));
    if (format.width() % 8 != 0 && format.width() != 4)
      throw Error(fmt::format("kernels pack {} in several ways; probe this one from Python", format.name));
    if (!is_scale(operand))
      return {&format, nullptr, operand == Operand::kB ? size.k : size.m, operand == Operand::kA ? size.k : size.n};
    const std::vector<Index> shape = parse_shape(words[2]);
    if (shape.size() != 2) throw Error(fmt::format("the shape of {} is ROWSxCOLS, not {}", name_of(operand), words[2]));
    return turned(operand, {&format, nullptr, shape[0], shape[1]});
  }

  const GemmRequest& request_;
};

/// Launches a kernel again and again. D starts as zeros, and the other buffers as they were given.
class RepeatedLaunch {
 public:
  explicit RepeatedLaunch(const ProbeArgs& args)
      : parameters(args),
        kernel(load_module(args.launch, args.request).kernel(args.launch.kernel)),
        others_(parameters.others, args.launch.file),
        options_(args.launch.options) {
    for (const KernelArgument& other : others_.arguments())
      contents_.emplace_back(other.memory.begin(), other.memory.end());
  }

  Matrix operator()(const GemmOperands& x) {
    std::vector<KernelArgument> arguments = others_.arguments();
    for (std::size_t i = 0; i < arguments.size(); ++i) std::ranges::copy(contents_[i], arguments[i].memory.begin());
    const MatrixView like = parameters.like(Operand::kD);
    Matrix d(*like.format, like.rows, like.cols);
    std::map<Operand, std::vector<std::byte>> inputs;
    for (const auto& [operand, parameter] : parameters.matrices) {
      const MatrixView& given = operand == Operand::kA        ? x.a
                                : operand == Operand::kB      ? x.b
                                : operand == Operand::kScaleA ? x.scale_a
                                                              : x.scale_b;
      if (operand != Operand::kD) inputs[operand] = packed_codes(parameters.turned(operand, given));
      arguments[parameter.position] = {.kind = KernelArgument::Kind::kInOut,
                                       .memory = operand == Operand::kD ? d.bytes() : inputs[operand],
                                       .name = std::string(name_of(operand))};
    }
    const LaunchReport report = kernel.launch(options_, arguments);
    if (!std::exchange(has_run_, true) || !report.completed) print_remarks(report);
    if (!report.completed) throw Error("the kernel did not finish, so it cannot be probed");
    if (!report.matrix_instructions.empty())
      instruction = split_words(report.matrix_instructions.front().instruction).front();
    options_.check_races = false;  // Once is enough.
    return d;
  }

  MatrixParameters parameters;
  Kernel kernel;
  std::string instruction;  ///< A matrix instruction that it ran.

 private:
  LaunchArguments others_;
  bool has_run_ = false;
  LaunchOptions options_;
  std::vector<std::vector<std::byte>> contents_;
};

ProbeReport probe_with_progress(const ProbeArgs& args) {
  RepeatedLaunch launch(args);
  const MatrixParameters& parameters = launch.parameters;
  const BlackBox box{.like = {.a = parameters.like(Operand::kA),
                              .b = parameters.like(Operand::kB),
                              .scale_a = parameters.like(Operand::kScaleA),
                              .scale_b = parameters.like(Operand::kScaleB)},
                     .run = std::ref(launch),
                     .likely_instruction = [&] { return launch.instruction; }};
  if (args.element) check_cell(box.like, *args.element);
  GemmRequest request = args.request;
  request.target = launch.kernel.target().name;
  request.wave = launch.kernel.wave();
  ProgressBar bar;
  return probe_gemm(box, request, bar.callback());
}

Exit run_probe(const ProbeArgs& args) {
  const ProbeReport report = probe_with_progress(args);
  if (args.format == OutputFormat::kJson) {
    Json object = probe_json(report);
    if (args.element) object.set("terms", terms_json(report.map, *args.element));
    print_json(object);
  } else {
    print_text(to_string(report) + (args.element ? terms_text(report.map, *args.element) : ""));
  }
  if (report.verdict == ProbeVerdict::kCannotTell) return Exit::kBadInput;
  return report.reproduction ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace

void declare_probe(CommandLine& line) {
  line.describe(
      "Find what a GEMM kernel really computes, by running it on designed inputs",
      "If it computes A x B, this measures its order of summation, and prints the gemm options that give its bits. "
      "Otherwise it reports which elements and scales meet in each output, and the exit status is 1. It is 2 if the "
      "kernel is right but no options are found.");
  line.example("Which options give this kernel's bits?",
               "probe kernels/mfma_gemm.hip -t gfx942 --size 32x32x64 --transpose-b --grid 1 --block 256 --arg a:f16 "
               "--arg b:f16 --arg d:f32 --arg i32:32 --arg i32:64");

  ProbeArgs& args = line.runs(run_probe);
  line.add("FILE", args.launch.file, "The kernel, as for launch.").file(FileUse::kRead).required();
  add_options(line, args.request, {&GemmRequest::target})
      .help("The GPU, such as gfx942 or mi300x. Default: the one that the file names.");
  line.add("--size MxNxK", args.size, "The GEMM that the launch computes.", gemm_size).required();
  add_options(line, args.request,
              {&GemmRequest::transpose_a, &GemmRequest::transpose_b, &GemmRequest::scale_block, &GemmRequest::wave,
               &GemmRequest::threads});
  add_launch_options(line, args.launch);
  line.named({"--grid", "--block"}).required();
  line.named({"--arg"}).help(
      "One for each parameter: a:FORMAT, b:FORMAT, d:FORMAT, scale_a:FORMAT:ROWSxCOLS and scale_b:FORMAT:ROWSxCOLS for "
      "the matrices, and the others as for launch. Nothing is saved.");
  line.add("--element ROW,COL", args.element, "Also list the terms of this output.", cell_of);
  add_format(line, args.format);

  line.section("Compiling");
  add_compile_options(line, args.launch);

  line.section("Checks");
  add_check_options(line, args.launch);
  line.check([&args] { args.launch.options.threads = args.request.threads.value_or(0); });
}

}  // namespace wavemma
