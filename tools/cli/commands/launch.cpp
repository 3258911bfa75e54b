#include "wavemma/sim/launch/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "tools/cli/commands.h"
#include "tools/cli/input/launch_arguments.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::size_t kFindingsShown = 20;

Dim3 dim3_from(const Arguments& arguments, std::string_view option) {
  std::vector<std::int64_t> sizes = arguments.sizes(option);
  if (sizes.empty() || sizes.size() > 3) {
    throw Error(fmt::format("{} is '{}'; write X, X,Y or X,Y,Z with positive whole numbers", option,
                            excerpt(arguments.text(option))));
  }
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

LaunchOptions launch_options_from(const Arguments& arguments) {
  LaunchOptions options{.grid = dim3_from(arguments, "--grid"),
                        .block = dim3_from(arguments, "--block"),
                        .shared_bytes = arguments.integer("--shared", 0, INT32_MAX).value_or(0),
                        .check_races = !arguments.has("--no-race-check"),
                        .threads = threads_from(arguments)};
  options.time_limit = arguments.number("--time-limit").value_or(options.time_limit);
  if (options.time_limit < 0) throw Error("--time-limit must be a number of seconds, or 0 for none");
  return options;
}

std::string ir_from(const Arguments& arguments) {
  const std::string path = arguments.text("FILE");
  const std::span<const std::string> folders = arguments.texts("--include");
  const std::span<const std::string> defines = arguments.texts("--define");
  const HipOptions options{.target = arguments.text("--target"),
                           .wave = wave_from(arguments),
                           .include_folders = {folders.begin(), folders.end()},
                           .defines = {defines.begin(), defines.end()},
                           .rocm = arguments.text("--rocm")};
  const auto load = [&] { return load_ir({.name = path}, options); };
  if (!names_llvm_ir(path)) return with_temporary_files(load);
  arguments.refuse({"--include", "--define", "--rocm"}, "LLVM IR");
  return load();
}

void print_summary(const Kernel& kernel, const Target& target, const LaunchReport& report,
                   const LaunchArguments& passed, const std::vector<TensorOutput>& saved) {
  const auto counted = [](std::int64_t count, std::optional<std::int64_t> cycles) {
    return cycles ? fmt::format("{} ({} cycles)", count, *cycles) : fmt::format("{} (cycles unknown)", count);
  };
  Rows rows{{"kernel", fmt::format("{} on {}, wave{}", kernel.name(), target.name, kernel.wave())},
            {"matrix instructions", counted(report.matrix_count(), report.matrix_cycles())}};
  for (const MatrixInstructionCount& entry : report.matrix_instructions) {
    rows.push_back({"", fmt::format("{}: {}", entry.instruction, counted(entry.count, entry.cycles))});
  }
  if (report.evidence) {
    rows.push_back({"evidence", fmt::format("arithmetic {}, layout {}", name_of(report.evidence->arithmetic),
                                            name_of(report.evidence->layout))});
  }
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
  note_report(report, command_line());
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

Exit launch(const Arguments& arguments) {
  const Target& target = find_target(arguments.text("--target"));
  const LaunchOptions options = launch_options_from(arguments);
  const std::string file = arguments.text("FILE");
  const LaunchArguments passed(arguments.texts("--arg"), file);
  const bool prints_tensor = std::ranges::any_of(passed.outputs(), is_standard_output, &TensorOutput::spec);
  if (prints_tensor) arguments.refuse({"--format"}, "an output on standard output");

  const Kernel kernel =
      KernelModule(ir_from(arguments), file, target, wave_from(arguments)).kernel(arguments.text("--kernel"));
  const LaunchReport report = launch_with_progress(kernel, options, passed);
  print_remarks(report);
  const bool fails = arguments.has("--strict") ? !report.findings.empty() : report.has_errors();
  const std::vector<TensorOutput> saved = outputs_to_save(passed, report, fails);
  save_tensors(saved);
  if (wants_json(arguments)) {
    print_json(report_json(kernel, target, report));
  } else if (!prints_tensor) {
    print_summary(kernel, target, report, passed, saved);
  }
  return fails ? Exit::kDifference : Exit::kSuccess;
}

}  // namespace

Command launch_command() {
  Option target = target_option();
  target.required = true;
  return {
      .name = "launch",
      .summary = "Run a HIP kernel or LLVM IR on the processor, with the model's matrix instructions",
      .description =
          "It reports what a GPU hides: access out of bounds, LDS races, reads of unwritten LDS, and barriers or "
          "matrix instructions that part of a wave reaches. The exit status is 1 if a finding is an error. The "
          "kernel's code "
          "runs in this process, with your rights.",
      .options =
          {{.name = "FILE",
            .file = FileUse::kRead,
            .help = "HIP (.hip, .cpp, .cu), or LLVM IR for an AMD target (.ll, .llir, .bc, or - for standard input).",
            .required = true},
           target,
           wave_option(),
           {.name = "--kernel",
            .value = "NAME",
            .help = "The kernel's name, mangled or not. Needed if there are several."},
           {.name = "--grid", .value = "X[,Y,Z]", .help = "The number of workgroups.", .required = true},
           {.name = "--block", .value = "X[,Y,Z]", .help = "The work-items in a workgroup.", .required = true},
           {.name = "--shared", .value = "BYTES", .help = "Dynamic LDS. Default: 0."},
           {.name = "--arg",
            .value = "ARG",
            .help = "One for each parameter: in:FILE, out:FILE:FORMAT:SHAPE, inout:FILE:RESULT, FORMAT:VALUE (i32:64, "
                    "f32:0.5), bool:1, null, struct:FIELD,FIELD or bytes:HEX.",
            .repeats = true},
           format_option(),
           threads_option(),
           {.name = "--include",
            .short_name = "-I",
            .value = "FOLDER",
            .file = FileUse::kRead,
            .help = "Search it for headers.",
            .repeats = true,
            .heading = "Compiling HIP"},
           {.name = "--define",
            .short_name = "-D",
            .value = "NAME[=VALUE]",
            .help = "Define a macro.",
            .repeats = true},
           {.name = "--rocm",
            .value = "FOLDER",
            .file = FileUse::kRead,
            .help = "Use this ROCm installation's headers instead of wavemma's own."},
           {.name = "--no-race-check", .help = "Do not look for LDS races. This is faster.", .heading = "Checks"},
           {.name = "--strict", .help = "Let warnings give exit status 1 too."},
           {.name = "--time-limit",
            .value = "SECONDS",
            .help = "The longest that one workgroup may run; 0 for no limit. Default: 30."}},
      .examples =
          {{"Run a HIP kernel",
            "launch scale.hip -t gfx1201 --grid 4 --block 64 --arg in:x.npy --arg out:y.npy:f32:256 --arg f32:0.5"},
           {"Run Triton's IR, whose last two pointers are unused",
            "launch matmul.ll -t gfx942 --grid 2,2 --block 256 --shared 8192 --arg in:a.npy --arg in:b.npy "
            "--arg out:d.npy:f32:128x128 --arg i32:128 --arg i32:128 --arg i32:64 --arg null --arg null"}},
      .run = launch,
  };
}

}  // namespace wavemma
