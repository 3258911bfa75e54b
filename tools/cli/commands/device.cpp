#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <utility>

#include "tools/cli/input/options.h"
#include "tools/cli/output/device_kernel.h"
#include "tools/cli/output/device_run.h"
#include "tools/cli/output/progress.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/device/element_wave.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/rehearsal.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

enum class DeviceChecks { kProbes, kGemms };

struct DeviceArgs {
  GemmRequest request;
  Survey survey = Survey::kFull;
  std::optional<DeviceChecks> only;
  std::optional<std::string> cases;
  DeviceSettings settings;
  std::optional<int> device;
  std::string runtime;
  std::optional<std::string> probes;
  std::optional<int> code_object_version;
  std::optional<std::string> build;
  bool list = false;
  bool source = false;
  KernelRequest launch;  ///< It has a file only if a kernel of the user's is to run.
  bool force = false;
};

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

DeviceWork named_work(const DeviceArgs& args, const Target& target) {
  GemmRequest request = args.request;
  if (!request.target) request.target = target.name;
  const Operation operation = requested_operation(request);
  const bool is_exact = request.modifiers || request.mode || !to_string(operation.modifiers).empty();
  if (!is_exact) return {.operations = survey_of(*operation.instruction, args.survey)};
  if (args.survey == Survey::kQuick) throw Error("--quick cannot be used with given modifiers or MODE");
  if (const auto obstacle = probe_obstacle(operation))
    throw Error(fmt::format("{} has no probe: {}", to_string(operation), *obstacle));
  return {.operations = {operation}};
}

/// Everything that the target has, or that the folder holds.
DeviceWork all_work(const DeviceArgs& args, const Target& target, const ProbeSet* built) {
  DeviceWork work;
  const auto add = [&](std::span<const Operation> more) {
    work.operations.insert(work.operations.end(), more.begin(), more.end());
  };
  if (built == nullptr) {
    for (const Instruction& row : instructions_of(target)) add(survey_of(row, args.survey));
    work.gemms = gemm_names(target);
  } else {
    if (args.survey == Survey::kQuick)
      throw Error("--quick cannot be used with --probes, unless an instruction is named");
    for (const ProbeObject& object : built->objects) {
      add(object.probes);
      if (!object.gemm.empty()) work.gemms.push_back(object.gemm);
    }
    add(built->omitted);
  }
  if (const std::optional<int> wave = requested_wave(args.request)) {
    std::erase_if(work.operations, [&](const Operation& operation) { return operation.instruction->wave != *wave; });
    if (*wave != target.default_wave) work.gemms.clear();
  }
  if (args.only == DeviceChecks::kProbes) work.gemms.clear();
  if (args.only == DeviceChecks::kGemms) work.operations.clear();
  if (work.operations.empty() && work.gemms.empty())
    throw Error(fmt::format("--wave and --only leave nothing to check on {}", target.name));
  return work;
}

DeviceWork work_from(const DeviceArgs& args, const Target& target, const ProbeSet* built = nullptr) {
  if (args.cases) return read_cases(*args.cases, target);
  return args.request.instruction ? named_work(args, target) : all_work(args, target, built);
}

void list_work(const DeviceArgs& args, const DeviceWork& work) {
  if (args.settings.json()) {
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

void print_source(const DeviceArgs& args, const Target& target, DeviceWork work) {
  const int wave = args.request.instruction || args.cases ? work.operations.front().instruction->wave
                                                          : requested_wave(args.request).value_or(target.default_wave);
  if (std::erase_if(work.operations, [&](const Operation& other) { return other.instruction->wave != wave; }) > 0)
    print_note(fmt::format("a source file has one wave size; these are the probes for waves of {}", wave));
  note_omissions(work.operations);
  std::erase_if(work.operations, [](const Operation& operation) { return probe_obstacle(operation).has_value(); });
  fmt::print("{}", probe_source(work.operations));
}

ProbeSet compile_work(const Target& target, const DeviceWork& work, int version) {
  return with_temporary_files([&] { return build_probe_set(target, work.operations, work.gemms, version); });
}

/// Whether no kernel of the set was found wrong.
bool passes_rehearsal(const ProbeSet& set) {
  if (!launch_is_available() || set.target->newer_than_llvm_22) {
    print_note(fmt::format("they were not run on the model, which {}",
                           launch_is_available() ? "reads only code that LLVM 22 knows" : "needs libwavemma_jit"));
    return true;
  }
  const std::vector<std::string> faults = rehearse(set, /*count=*/1);
  for (const std::string& fault : faults) fmt::print("{}\n", fault);
  fmt::print("run on the model, not on a GPU: {}\n",
             faults.empty() ? "all give the expected bits" : fmt::format("{} failed", faults.size()));
  return faults.empty();
}

Exit build_folder(const DeviceArgs& args, const Target& target, const DeviceWork& work) {
  const std::string& folder = *args.build;
  check_probe_folder(folder);
  const ProbeSet set = compile_work(target, work, args.code_object_version.value_or(5));
  write_probe_set(set, folder);
  note_omissions(set.omitted);
  fmt::print("{}: {} probe(s) and {} GEMM kernel(s) for {}, code object version {}\n", folder,
             work.operations.size() - set.omitted.size(), work.gemms.size(), target.name, set.code_object_version);
  return passes_rehearsal(set) ? Exit::kSuccess : Exit::kDifference;
}

Exit work_without_gpu(const DeviceArgs& args) {
  const Target& target = find_target(*args.request.target);
  DeviceWork work = work_from(args, target);
  if (args.build) return build_folder(args, target, work);
  args.list ? list_work(args, work) : print_source(args, target, std::move(work));
  return Exit::kSuccess;
}

Exit run_device(const DeviceArgs& args) {
  if (args.list || args.source || args.build) return work_without_gpu(args);
  const Target* target = args.request.target ? &find_target(*args.request.target) : nullptr;
  if (!args.launch.file.empty()) {
    return run_kernel_on_device(args.launch, args.request,
                                {.gpu = {.runtime = args.runtime, .device = args.device, .target = target},
                                 .code_object_version = args.code_object_version,
                                 .format = args.settings.format,
                                 .force = args.force});
  }
  std::optional<ProbeSet> probes;
  if (args.probes) {
    probes = read_probe_set(*args.probes);
    if (target != nullptr && target != probes->target)
      throw Error(fmt::format("--target is {}, but the probes are for {}", target->name, probes->target->name));
    target = probes->target;
  }
  // What is wrong with the request is said before what is missing from the machine.
  std::optional<DeviceWork> work;
  if (target != nullptr) work = work_from(args, *target, pointer_to(probes));
  const std::optional<Arithmetic> model = requested_arithmetic(args.request);
  DeviceSettings settings = args.settings;
  settings.model = pointer_to(model);

  Gpu gpu({.runtime = args.runtime, .device = args.device, .target = target});
  target = gpu.info().target;
  if (!work) work = work_from(args, *target);
  if (!probes) {
    const int version = args.code_object_version.value_or(gpu.info().code_object_version());
    probes = compile_work(*target, *work, version);
  }
  return run_on_device(settings, gpu, *probes, *work);
}

/// The positional argument is a kernel's file if there is a grid, and otherwise an instruction. Captures may well be
/// saved under their mnemonic, so a file of such a name is no sign of a mistake.
void settle_subject(DeviceArgs& args, bool has_grid) {
  if (!args.request.instruction) return;
  const std::string name = *args.request.instruction;
  if (is_target_name(name)) throw Error(fmt::format("{} is not an instruction; a target goes after -t", name));
  if (has_grid) {
    args.launch.file = name;
    args.launch.options.threads = args.request.threads.value_or(0);
    args.request.instruction.reset();
  } else if (std::error_code ignored; !name.starts_with("v_") && std::filesystem::exists(name, ignored)) {
    throw Error(fmt::format("{} is a file: a kernel needs --grid and --block, and cases go after --cases", name));
  }
}

}  // namespace

void declare_device(CommandLine& line) {
  line.describe(
      "Check the model against an AMD GPU",
      "Builds a kernel around each instruction, runs seeded cases and the GEMM kernels through the HIP runtime, "
      "and compares bits with the model. A difference is shrunk to a small case. Without INSTR or --cases it "
      "checks all that the GPU has. With FILE, --grid and --block it runs your kernel instead, as `launch` takes it: "
      "first on the model, then the same code object and arguments on the GPU, and compares every buffer. The outputs "
      "that it saves are the GPU's. The exit status is 1 for a difference or an error finding, and 3 without a GPU. "
      "This command has not yet run on an AMD GPU.");
  line.example("Check every instruction of this machine's GPU", "device -o captures.jsonl");
  line.example("Check one", "device v_mfma_f32_4x4x4_16b_f16 --modifiers \"cbsz:2 abid:1\" --count 100");
  line.example("Compare your kernel",
               "device scale.hip --grid 4 --block 64 --arg in:x.npy --arg out:y.npy:f32:256 --arg f32:0.5");
  line.example("Build here", "device -t mi300x --build probes");
  line.example("And run on a machine that has only ROCm", "device --probes probes -o captures.jsonl");

  DeviceArgs& args = line.runs(run_device);
  DeviceSettings& settings = args.settings;
  GemmRequest& request = args.request;
  const Options instruction =
      line.add("INSTR", request.instruction,
               "Any name of an instruction. With --grid it is a kernel's FILE instead, as for `launch`.")
          .file(FileUse::kRead);
  const Options target = add_options(line, request, {&GemmRequest::target})
                             .help("Default: that of the first GPU with matrix instructions.");
  const Options wave = add_options(line, request, {&GemmRequest::wave})
                           .help("Default: every size; with INSTR or FILE, HIP's for the target.");
  add_options(line, request, {&GemmRequest::modifiers})
      .help("Only these modifiers. Default: each in turn.")
      .needs(instruction);
  add_options(line, request, {&GemmRequest::mode}).needs(instruction);
  const Options quick =
      line.add_choice("--quick", args.survey, Survey::kQuick,
                      "Test each instruction twice: without modifiers, and with as many as can be combined.");
  const Options only = line.add("--only probes|gemms", args.only, "Only single instructions, or only GEMM kernels.")
                           .excludes(instruction);
  const Options count = line.add("--count N", settings.count,
                                 "Random cases, and edge cases, for each probe. Default: 4.", IntegerIn{1, 10'000});
  const Options seed = add_seed(line, settings.seed);
  const Options choosing = line.in_section() - target;
  const Options cases = line.add("--cases FILE", args.cases, "Run the inputs in this case file. - is standard input.")
                            .file(FileUse::kRead)
                            .excludes(choosing);
  const Options version =
      line.add("--code-object-version 4|5|6", args.code_object_version, "Default: 5, or 4 when running on ROCm 5.");
  const Options format = add_format(line, settings.format);

  line.section("Running");
  const Options arithmetic = add_options(line, request, {&GemmRequest::arithmetic});
  line.add("--device N", args.device, "HIP's number for the GPU.", IntegerIn{0, 1023});
  line.add("--runtime FILE", args.runtime, "The path of libamdhip64.so. Default: search for it.").file(FileUse::kRead);
  const Options probes = line.add("--probes FOLDER", args.probes, "Run what --build wrote. No compiler is needed.")
                             .file(FileUse::kReadStored)
                             .excludes(version);
  const Options output =
      line.add("-o,--output FILE", settings.output, "Save the GPU's results as a case file.").file(FileUse::kWrite);
  const Options save =
      line.add("--save all|differences", settings.saved, "Which cases to save. Default: all.").needs(output);
  const Options running = line.in_section() + count + seed;

  line.section("Without a GPU");
  line.add("--build FOLDER", args.build, "Write the code objects there, and check them on the model.")
      .file(FileUse::kWrite)
      .excludes(format);
  line.add("--list", args.list, "Print what would run, and what LLVM cannot express.").excludes(version);
  line.add("--source", args.source, "Print the probes' HIP source.").excludes(format + version + only);
  const Options offline = line.in_section().needs(target).excludes(running + line.in_section());

  line.section("Your kernel");
  add_launch_options(line, args.launch);
  add_compile_options(line, args.launch);
  add_check_options(line, args.launch);
  add_options(line, request, {&GemmRequest::threads});
  line.add("--force", args.force, "Send the kernel to the GPU even if the model finds an error in it.");
  const Options sizes = line.named({"--grid", "--block"});
  const Options launching = line.in_section();
  const Options probing = (choosing - instruction - wave) + cases + arithmetic + probes + output + save + offline;

  line.check([=, &args] {
    const bool has_grid = sizes.given().size() == 2;
    if (const std::vector<std::string> given = launching.given(); !given.empty()) {
      if (!has_grid || !args.request.instruction)
        throw Error(fmt::format("{} is for a kernel, which needs FILE, --grid and --block", given.front()));
      probing.refuse("a kernel's FILE");
    }
    settle_subject(args, has_grid);
    if (args.settings.output == "-") throw Error("--output needs a file: standard output carries the report");
    if (args.only == DeviceChecks::kGemms)
      (quick + count + output + save).note("has no effect: it is for the probes, which --only leaves out");
  });
}

}  // namespace wavemma
