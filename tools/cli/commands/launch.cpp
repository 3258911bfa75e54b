#include "wavemma/sim/launch/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "tools/cli/input/kernel_request.h"
#include "tools/cli/input/launch_arguments.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/launch_remarks.h"
#include "tools/cli/output/progress.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

struct LaunchArgs {
  KernelRequest launch;
  GemmRequest request;  ///< The target, the wave size and the threads.
  std::optional<OutputFormat> format;
  bool strict = false;
  bool trace = false;
};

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
  std::ranges::move(saving_rows(passed, saved), std::back_inserter(rows));
  print_table(rows);
}

LaunchReport launch_with_progress(const Kernel& kernel, LaunchOptions options, const LaunchArguments& passed) {
  ProgressBar bar;
  options.progress = bar.callback();
  return kernel.launch(options, passed.arguments());
}

Exit run_launch(const LaunchArgs& args) {
  const LaunchArguments passed(args.launch.arguments, args.launch.file);
  const bool has_report = !prints_tensor(passed, args.format);

  const Kernel kernel = load_module(args.launch, args.request).kernel(args.launch.kernel);
  const LaunchReport report = launch_with_progress(kernel, args.launch.options, passed);
  if (args.format != OutputFormat::kJson)
    fmt::print(has_report ? stdout : stderr, "{}{}", report.trace, report.printed);
  if (report.completed) fmt::print(stderr, "{}", report.printed_errors);  // Otherwise the finding quotes it.
  print_remarks(report);
  const bool fails = args.strict ? !report.findings.empty() : report.has_errors();
  const std::vector<TensorOutput> saved =
      report.completed ? outputs_to_save(passed, fails) : std::vector<TensorOutput>();
  save_tensors(saved);
  if (args.format == OutputFormat::kJson) {
    print_json(report_json(kernel, report));
  } else if (has_report) {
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
  LaunchOptions& options = args.launch.options;
  line.add("FILE", args.launch.file,
           "A code object or an offload bundle; or HIP (.hip, .cpp, .cu), LLVM IR (.ll, .llir, .bc) or assembly (.s), "
           "which is compiled first. - is standard input.")
      .file(FileUse::kRead)
      .required();
  add_options(line, args.request, {&GemmRequest::target})
      .help("The GPU, such as gfx942 or mi300x. Default: the one that the file names.");
  add_options(line, args.request, {&GemmRequest::wave, &GemmRequest::threads});
  add_launch_options(line, args.launch);
  line.named({"--grid", "--block"}).required();
  line.add("--cluster X[,Y,Z]", options.cluster,
           "The workgroups in a cluster, on gfx125x. Default: what the kernel asks for.", dim3_of);
  add_format(line, args.format);
  line.add("--trace", args.trace, "Print the first wave's instructions, with their operands' values in lane 0.");
  line.add("--trace-lane X[,Y,Z][:WAVE[:LANE]]", options.trace, "The same for this workgroup, wave and lane.", lane_of);

  line.section("Compiling");
  add_compile_options(line, args.launch);

  line.section("Checks");
  add_check_options(line, args.launch);
  line.add("--strict", args.strict, "Let warnings give exit status 1 too.");

  line.check([&args, &options] {
    if (args.trace && !options.trace) options.trace = LanePosition{.workgroup = {0, 0, 0}};
    options.threads = args.request.threads.value_or(0);
  });
}

}  // namespace wavemma
