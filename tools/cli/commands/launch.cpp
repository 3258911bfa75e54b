#include "wavemma/sim/launch/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "tools/cli/input/launch_arguments.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/progress.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::size_t kFindingsShown = 20;

struct LaunchArgs {
  std::string file;
  GemmRequest request;  ///< The target, the wave size and the threads.
  std::string kernel;
  LaunchOptions options;
  std::vector<std::string> arguments;
  std::optional<OutputFormat> format;
  HipOptions hip;
  bool strict = false;
  bool trace = false;
};

Dim3 dim3_of(const Argument& argument) {
  std::vector<std::int64_t> sizes = sizes_in(argument);
  if (sizes.empty() || sizes.size() > 3) argument.refuse("X, X,Y or X,Y,Z with positive whole numbers");
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

/// `3,1,0:2:17`: a workgroup, and then if they are not 0 a wave and a lane.
LanePosition lane_of(const Argument& argument) {
  const std::vector<std::string_view> parts = split(argument.text, ':');
  std::vector<std::string_view> words = split(parts.front(), ',');
  const bool is_short = parts.size() <= 3 && words.size() <= 3;
  words.resize(3, "0");
  words.insert(words.end(), parts.begin() + 1, parts.end());
  words.resize(5, "0");
  std::array<int, 5> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::optional<std::int64_t> number = parse_integer(trim(words[i]));
    if (!is_short || !number || *number < 0 || *number > INT32_MAX)
      argument.refuse("X[,Y,Z][:WAVE[:LANE]] with whole numbers");
    numbers[i] = static_cast<int>(*number);
  }
  return {{numbers[0], numbers[1], numbers[2]}, numbers[3], numbers[4]};
}

Kernel load_kernel(const LaunchArgs& args) {
  HipOptions hip = args.hip;
  hip.target = args.request.target.value_or("");
  hip.wave = args.request.target ? requested_wave(args.request) : args.request.wave;
  const Target* const target = args.request.target ? &find_target(hip.target) : nullptr;
  std::ignore = llvm_reader();  // Before the compiler takes its time.
  const CompiledCode code = with_temporary_files([&] { return load_kernel_file({.name = args.file}, hip); });
  return KernelModule(code, args.file, target, hip.wave).kernel(args.kernel);
}

Rows work_rows(const LaunchReport& report) {
  std::vector<std::string> classes;
  for (int i = 0; i < kInstructionClasses; ++i) {
    if (report.instructions[i] != 0)
      classes.push_back(fmt::format("{} {}", name_of(static_cast<InstructionClass>(i)), report.instructions[i]));
  }
  Rows rows{{"instructions", fmt::format("{}", fmt::join(classes, ", "))}};
  for (const auto& [name, bytes] :
       {std::pair{"global", report.bytes.global}, {"LDS", report.bytes.lds}, {"scratch", report.bytes.scratch}}) {
    if (bytes.read + bytes.written != 0)
      rows.push_back({fmt::format("{} bytes", name), fmt::format("{} read, {} written", bytes.read, bytes.written)});
  }
  const Resources& used = report.resources;
  std::vector<std::string> parts;
  const auto add = [&](std::int64_t count, std::string_view noun, std::string_view after = "") {
    if (count != 0) parts.push_back(quantity(count, noun).append(after));
  };
  add(used.vgprs.value_or(0), "VGPR");
  add(used.agprs, "AGPR");
  add(used.sgprs.value_or(0), "SGPR");
  add(used.lds_bytes, "byte", " of LDS");
  add(used.scratch_bytes, "byte", " of scratch a lane");
  add(used.vgpr_spills, "VGPR", " spilled");
  add(used.sgpr_spills, "SGPR", " spilled");
  if (!parts.empty()) rows.push_back({"resources", fmt::format("{}", fmt::join(parts, ", "))});
  return rows;
}

void print_summary(const Kernel& kernel, const LaunchReport& report, const LaunchArguments& passed,
                   const std::vector<TensorOutput>& saved) {
  const auto counted = [](std::int64_t count, std::optional<std::int64_t> cycles) {
    return cycles ? fmt::format("{} ({} cycles)", count, *cycles) : fmt::format("{} (cycles unknown)", count);
  };
  Rows rows{{"kernel", fmt::format("{} on {}, wave{}", kernel.name(), kernel.target().name, kernel.wave())},
            {"matrix instructions", counted(report.matrix_count(), report.matrix_cycles())}};
  for (const MatrixInstructionCount& entry : report.matrix_instructions) {
    rows.push_back({"", fmt::format("{}: {}", entry.instruction, counted(entry.count, entry.cycles))});
  }
  if (report.evidence) {
    rows.push_back({"evidence", fmt::format("arithmetic {}, layout {}", name_of(report.evidence->arithmetic),
                                            name_of(report.evidence->layout))});
  }
  std::ranges::move(work_rows(report), std::back_inserter(rows));
  rows.push_back({"findings", std::to_string(report.findings.size())});
  for (const TensorOutput& output : passed.outputs()) {
    rows.push_back(
        {std::ranges::count(saved, output.spec, &TensorOutput::spec) > 0 ? "saved" : "not saved", output.spec});
  }
  print_table(rows);
}

void print_remarks(const LaunchReport& report) {
  std::vector<Finding> findings;
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    std::ranges::copy_if(report.findings, std::back_inserter(findings),
                         [&](const Finding& finding) { return finding.severity == severity; });
  }
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kFindingsShown)))
    print_error(to_string(finding));
  if (findings.size() > kFindingsShown) {
    print_note(fmt::format("there are {} more findings; --format json lists all", findings.size() - kFindingsShown));
  }
  note_report(report, terminal_front());
}

LaunchReport launch_with_progress(const Kernel& kernel, LaunchOptions options, const LaunchArguments& passed) {
  ProgressBar bar;
  options.progress = bar.callback();
  return kernel.launch(options, passed.arguments());
}

/// What a failed launch wrote may help to find its fault, but must not replace an input.
std::vector<TensorOutput> outputs_to_save(const LaunchArguments& passed, const LaunchReport& report, bool fails) {
  std::vector<TensorOutput> outputs;
  if (!report.completed) return outputs;
  for (const TensorOutput& output : passed.outputs()) {
    if (fails && passed.replaces_input(output)) {
      print_note(fmt::format("the launch failed, so its input {} is left as it was", output.spec));
    } else {
      outputs.push_back(output);
    }
  }
  return outputs;
}

Exit run_launch(const LaunchArgs& args) {
  const LaunchArguments passed(args.arguments, args.file);
  const bool prints_tensor = std::ranges::any_of(passed.outputs(), is_standard_output, &TensorOutput::spec);
  if (prints_tensor && args.format) throw Error("--format cannot be used with an output on standard output");

  const Kernel kernel = load_kernel(args);
  const LaunchReport report = launch_with_progress(kernel, args.options, passed);
  if (args.format != OutputFormat::kJson)
    fmt::print(prints_tensor ? stderr : stdout, "{}{}", report.trace, report.printed);
  if (report.completed) fmt::print(stderr, "{}", report.printed_errors);  // Otherwise the finding quotes it.
  print_remarks(report);
  const bool fails = args.strict ? !report.findings.empty() : report.has_errors();
  const std::vector<TensorOutput> saved = outputs_to_save(passed, report, fails);
  save_tensors(saved);
  if (args.format == OutputFormat::kJson) {
    print_json(report_json(kernel, report));
  } else if (!prints_tensor) {
    print_summary(kernel, report, passed, saved);
  }
  return fails ? Exit::kDifference : Exit::kSuccess;
}

}  // namespace

void declare_launch(CommandLine& line) {
  line.describe(
      "Run a kernel's machine code on the CPU, with the model's matrix instructions",
      "It reports what a GPU hides: access out of bounds, missing waits, races, reads of unwritten memory, and "
      "barriers or matrix instructions that part of a wave reaches. The exit status is 1 if a finding is an error.");
  line.example("Run a HIP kernel",
               "launch scale.hip -t gfx1201 --grid 4 --block 64 --arg in:x.npy --arg out:y.npy:f32:256 --arg f32:0.5");
  line.example("Run Triton's code object, whose last two pointers are unused",
               "launch matmul.hsaco --grid 2,2 --block 256 --shared 8192 --arg in:a.npy --arg in:b.npy "
               "--arg out:d.npy:f32:128x128 --arg i32:128 --arg i32:128 --arg i32:64 --arg null --arg null");

  LaunchArgs& args = line.runs(run_launch);
  line.add("FILE", args.file,
           "A code object or an offload bundle; or HIP (.hip, .cpp, .cu), LLVM IR (.ll, .llir, .bc) or assembly (.s), "
           "which is compiled first. - is standard input.")
      .file(FileUse::kRead)
      .required();
  add_options(line, args.request, {&GemmRequest::target})
      .help("The GPU, such as gfx942 or mi300x. Default: the one that the file names.");
  add_options(line, args.request, {&GemmRequest::wave, &GemmRequest::threads});
  line.add("--kernel NAME", args.kernel, "The kernel's name, mangled or not. Needed if there are several.");
  line.add("--grid X[,Y,Z]", args.options.grid, "The number of workgroups.", dim3_of).required();
  line.add("--block X[,Y,Z]", args.options.block, "The work-items in a workgroup.", dim3_of).required();
  line.add("--shared BYTES", args.options.shared_bytes, "Dynamic LDS. Default: 0.", IntegerIn{0, INT32_MAX});
  line.add("--cluster X[,Y,Z]", args.options.cluster,
           "The workgroups in a cluster, on gfx125x. Default: what the kernel asks for.", dim3_of);
  line.add("--arg ARG", args.arguments,
           "One for each parameter: in:FILE, out:FILE:FORMAT:SHAPE, inout:FILE:RESULT, FORMAT:VALUE (i32:64, f32:0.5), "
           "bool:1, null, struct:FIELD,FIELD or bytes:HEX.");
  add_format(line, args.format);
  line.add("--trace", args.trace, "Print the first wave's instructions, with their operands' values in lane 0.");
  line.add("--trace-lane X[,Y,Z][:WAVE[:LANE]]", args.options.trace, "The same for this workgroup, wave and lane.",
           lane_of);

  line.section("Compiling");
  line.add("-I,--include FOLDER", args.hip.include_folders, "Search it for headers.").file(FileUse::kRead);
  line.add("-D,--define NAME[=VALUE]", args.hip.defines, "Define a macro.");
  line.add("--rocm FOLDER", args.hip.rocm, "Use this ROCm installation's headers and device libraries.")
      .file(FileUse::kRead);
  line.add("--compiler-flag FLAG", args.hip.flags, "Give it to clang, after all others: --compiler-flag=-ffast-math.");

  line.section("Checks");
  line.add_choice("--no-race-check", args.options.check_races, false,
                  "Do not report races in LDS or in global memory.");
  line.add("--strict", args.strict, "Let warnings give exit status 1 too.");
  line.add("--time-limit SECONDS", args.options.time_limit,
           "The longest that one workgroup may run; 0 for no limit. Default: 30.");

  line.check([&args] {
    if (args.options.time_limit < 0) throw Error("--time-limit must be a number of seconds, or 0 for none");
    if (args.trace && !args.options.trace) args.options.trace = LanePosition{.workgroup = {0, 0, 0}};
    args.options.threads = args.request.threads.value_or(0);
  });
}

}  // namespace wavemma
