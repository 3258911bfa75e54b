#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/device_run.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/device/element_wave.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

Case read_case(const LineReader& lines, const Line& line, const Target& target) try {
  Case read = CaseLine(line.text).parse_inputs();
  // One that no registers can hold is refused now, while its line is known.
  const auto* element = std::get_if<ElementCase>(&read.data);
  if (element != nullptr && read.operation.instruction->target == &target)
    (void)embed_element(read.operation, element->operands);
  return read;
} catch (const Error& error) {
  throw Error(fmt::format("{}: line {}: {}", lines.name(), line.number, error.what()));
}

/// Cases for other targets are left out, with a note.
DeviceWork read_cases(const std::string& path, const Target& target) {
  DeviceWork work;
  std::map<std::string, std::size_t> places;
  std::int64_t foreign = 0;
  LineReader lines(path, kMaxCaseBytes);
  while (const std::optional<Line> line = lines.next()) {
    const Case read = read_case(lines, *line, target);
    if (read.operation.instruction->target != &target) {
      ++foreign;
      continue;
    }
    const auto [place, is_new] = places.try_emplace(probe_name(read.operation), work.operations.size());
    if (is_new) {
      work.operations.push_back(read.operation);
      work.cases.emplace_back();
    }
    work.spool.append(work.cases[place->second], fmt::format("{} {}", line->number, line->text));
  }
  if (work.cases.empty()) throw Error(fmt::format("{}: there are no cases for {} in it", lines.name(), target.name));
  if (foreign > 0) print_note(fmt::format("{} case(s) are not for {}, and are left out", foreign, target.name));
  return work;
}

Survey survey_from(const Arguments& arguments) { return arguments.has("--quick") ? Survey::kQuick : Survey::kFull; }

DeviceWork named_work(const Arguments& arguments, const Target& target) {
  Arguments with_target = arguments;
  if (!arguments.has("--target")) with_target.add("--target", std::string(target.name));
  const Operation operation = operation_from(with_target);
  const bool is_exact =
      arguments.has("--modifiers") || arguments.has("--mode") || !to_string(operation.modifiers).empty();
  if (!is_exact) return {.operations = survey_of(*operation.instruction, survey_from(arguments))};
  arguments.refuse({"--quick"}, "given modifiers or MODE");
  if (const auto obstacle = probe_obstacle(operation))
    throw Error(fmt::format("{} has no probe: {}", to_string(operation), *obstacle));
  return {.operations = {operation}};
}

/// Everything that the target has, or that the folder holds.
DeviceWork all_work(const Arguments& arguments, const Target& target, const ProbeSet* built) {
  DeviceWork work;
  const auto add = [&](std::span<const Operation> more) {
    work.operations.insert(work.operations.end(), more.begin(), more.end());
  };
  if (built == nullptr) {
    for (const Instruction& row : instructions_of(target)) add(survey_of(row, survey_from(arguments)));
    work.gemms = gemm_names(target);
  } else {
    arguments.refuse({"--quick"}, "--probes, unless an instruction is named");
    for (const CodeObject& object : built->objects) {
      add(object.probes);
      if (!object.gemm.empty()) work.gemms.push_back(object.gemm);
    }
    add(built->omitted);
  }
  if (const std::optional<int> wave = wave_from(arguments)) {
    std::erase_if(work.operations, [&](const Operation& operation) { return operation.instruction->wave != *wave; });
    if (*wave != target.default_wave) work.gemms.clear();
  }
  if (arguments.text("--only") == "probes") work.gemms.clear();
  if (arguments.text("--only") == "gemms") work.operations.clear();
  if (work.operations.empty() && work.gemms.empty())
    throw Error(fmt::format("--wave and --only leave nothing to check on {}", target.name));
  return work;
}

DeviceWork work_from(const Arguments& arguments, const Target& target, const ProbeSet* built = nullptr) {
  if (arguments.has("--cases")) return read_cases(arguments.text("--cases"), target);
  return arguments.has("INSTR") ? named_work(arguments, target) : all_work(arguments, target, built);
}

void check_device_usage(const Arguments& arguments) {
  if (arguments.has("--cases")) {
    arguments.refuse({"INSTR", "--wave", "--modifiers", "--mode", "--quick", "--only", "--count", "--seed"}, "--cases");
  } else if (arguments.has("INSTR")) {
    arguments.refuse({"--only"}, "an instruction");
  } else {
    arguments.refuse({"--modifiers", "--mode"}, "a whole target; name an instruction");
  }
  if (arguments.has("--save") && !arguments.has("--output")) throw Error("--save needs --output");
  if (arguments.text("--output") == "-") throw Error("--output needs a file: standard output carries the report");
  if (arguments.has("--probes")) arguments.refuse({"--code-object-version"}, "--probes, which are built already");
  if (arguments.text("--only") == "gemms") {
    note_unused(arguments, {"--quick", "--count", "--output", "--save"},
                "it is for the probes, which --only leaves out");
  }
}

std::optional<int> version_from(const Arguments& arguments) { return arguments.integer("--code-object-version", 4, 6); }

void list_work(const Arguments& arguments, const DeviceWork& work) {
  if (wants_json(arguments)) {
    Json probes = Json::array();
    for (const Operation& operation : work.operations) probes.push(probe_json(operation));
    return print_json(Json::object({{"probes", probes}, {"gemms", Json::array_of(work.gemms)}}));
  }
  for (const Operation& operation : work.operations) {
    const std::optional<std::string> obstacle = probe_obstacle(operation);
    fmt::print("{}{}\n", probe_label(operation), obstacle ? ": no probe: " + *obstacle : "");
  }
  for (const std::string& gemm : work.gemms) fmt::print("{}\n", gemm);
}

void note_omissions(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    if (const auto obstacle = probe_obstacle(operation))
      print_note(fmt::format("{} has no probe: {}", probe_label(operation), *obstacle));
  }
}

void print_source(const Arguments& arguments, const Target& target, DeviceWork work) {
  const int wave = arguments.has("INSTR") || arguments.has("--cases")
                       ? work.operations.front().instruction->wave
                       : wave_from(arguments).value_or(target.default_wave);
  if (std::erase_if(work.operations, [&](const Operation& other) { return other.instruction->wave != wave; }) > 0)
    print_note(fmt::format("a source file has one wave size; these are the probes for waves of {}", wave));
  note_omissions(work.operations);
  std::erase_if(work.operations, [](const Operation& operation) { return probe_obstacle(operation).has_value(); });
  fmt::print("{}", probe_source(work.operations));
}

ProbeSet compile_work(const Target& target, const DeviceWork& work, int version) {
  return with_temporary_files([&] { return build_probe_set(target, work.operations, work.gemms, version); });
}

void build_folder(const Arguments& arguments, const Target& target, const DeviceWork& work) {
  const std::string folder = arguments.text("--build");
  check_probe_folder(folder);
  const ProbeSet set = compile_work(target, work, version_from(arguments).value_or(5));
  write_probe_set(set, folder);
  note_omissions(set.omitted);
  fmt::print("{}: {} probe(s) and {} GEMM kernel(s) for {}, code object version {}\n", folder,
             work.operations.size() - set.omitted.size(), work.gemms.size(), target.name, set.code_object_version);
}

/// `--list`, `--source` or `--build`.
void work_without_gpu(const Arguments& arguments, std::string_view action) {
  for (const std::string_view other : {"--list", "--source", "--build"}) {
    if (other != action) arguments.refuse({other}, action);
  }
  arguments.refuse({"--probes", "--device", "--runtime", "--count", "--seed", "--arithmetic", "--output"}, action);
  if (action != "--list") arguments.refuse({"--format"}, action);
  if (action != "--build") arguments.refuse({"--code-object-version"}, action);
  if (action == "--source") arguments.refuse({"--only"}, action);
  if (!arguments.has("--target")) throw Error(fmt::format("{} needs --target", action));
  const Target& target = find_target(arguments.text("--target"));
  DeviceWork work = work_from(arguments, target);
  if (action == "--list") return list_work(arguments, work);
  action == "--source" ? print_source(arguments, target, std::move(work)) : build_folder(arguments, target, work);
}

Exit device(const Arguments& arguments) {
  check_device_usage(arguments);
  for (const std::string_view action : {"--list", "--source", "--build"}) {
    if (!arguments.has(action)) continue;
    work_without_gpu(arguments, action);
    return Exit::kSuccess;
  }
  const Target* target = target_from(arguments);
  std::optional<ProbeSet> probes;
  if (arguments.has("--probes")) {
    probes = read_probe_set(arguments.text("--probes"));
    if (target != nullptr && target != probes->target)
      throw Error(fmt::format("--target is {}, but the probes are for {}", target->name, probes->target->name));
    target = probes->target;
  }
  // What is wrong with the request is said before what is missing from the machine.
  std::optional<DeviceWork> work;
  if (target != nullptr) work = work_from(arguments, *target, probes ? &*probes : nullptr);
  const DeviceSettings settings = device_settings_from(arguments);

  Gpu gpu({.runtime = arguments.text("--runtime"), .device = arguments.integer("--device", 0, 1023), .target = target});
  target = gpu.info().target;
  if (!work) work = work_from(arguments, *target);
  if (!probes) {
    const int version = version_from(arguments).value_or(gpu.info().code_object_version());
    probes = compile_work(*target, *work, version);
  }
  return run_on_device(settings, gpu, *probes, *work);
}

}  // namespace

Command device_command() {
  return {
      .name = "device",
      .summary = "Check the model against an AMD GPU",
      .description =
          "Builds a kernel around each instruction, runs seeded cases and the GEMM kernels through the HIP runtime, "
          "and compares bits with the model. A difference is shrunk to a small case. Without INSTR or --cases it "
          "checks all that the GPU has. The exit status is 1 for a difference, and 3 without a GPU. This command has "
          "not yet run on an AMD GPU.",
      .options = {instruction_option(false),
                  with_help(target_option(), "Default: that of the first GPU with matrix instructions."),
                  with_help(wave_option(), "Default: every size; with INSTR, HIP's for the target."),
                  with_help(modifiers_option(), "Only these modifiers. Default: each in turn."),
                  mode_option(),
                  {.name = "--quick", .help = "Each instruction only without modifiers, and with many at once."},
                  {.name = "--only", .choices = {"probes", "gemms"}, .help = "Default: both."},
                  {.name = "--cases",
                   .value = "FILE",
                   .file = FileUse::kRead,
                   .help = "Run the inputs in this case file. - is standard input."},
                  {.name = "--count",
                   .value = "N",
                   .help = "Random cases, and edge cases, for each probe. Default: 4."},
                  with_help(seed_option(), "Default: 0."),
                  arithmetic_option(),
                  {.name = "--device", .value = "N", .help = "HIP's number for the GPU.", .heading = "Running"},
                  {.name = "--runtime",
                   .value = "FILE",
                   .file = FileUse::kRead,
                   .help = "The path of libamdhip64.so. Default: search for it."},
                  {.name = "--probes",
                   .value = "FOLDER",
                   .file = FileUse::kReadStored,
                   .help = "Run what --build wrote. No compiler is needed."},
                  {.name = "--code-object-version",
                   .choices = {"4", "5", "6"},
                   .help = "Default: 5, or 4 when running on ROCm 5."},
                  {.name = "--output",
                   .short_name = "-o",
                   .value = "FILE",
                   .file = FileUse::kWrite,
                   .help = "Save what the GPU returned as cases."},
                  {.name = "--save", .choices = {"all", "differences"}, .help = "Which cases to save. Default: all."},
                  format_option(),
                  {.name = "--build",
                   .value = "FOLDER",
                   .file = FileUse::kWrite,
                   .help = "Write the code objects there.",
                   .heading = "Without a GPU"},
                  {.name = "--list", .help = "Print what would run, and what LLVM cannot express."},
                  {.name = "--source", .help = "Print the probes' HIP source."}},
      .examples = {{"Check every instruction of this machine's GPU", "device -o captures.jsonl"},
                   {"Check one", "device v_mfma_f32_4x4x4_16b_f16 --modifiers \"cbsz:2 abid:1\" --count 100"},
                   {"Build here", "device -t mi300x --build probes"},
                   {"And run on a machine that has only ROCm", "device --probes probes -o captures.jsonl"}},
      .run = device,
  };
}

}  // namespace wavemma
