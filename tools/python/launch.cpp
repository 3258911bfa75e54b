// Whole kernels.
#include "wavemma/sim/launch/device.h"

#include "bindings.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/isa/targets/wave_size.h"

namespace wavemma {
namespace {

using Kind = KernelArgument::Kind;
using Lines = std::vector<std::string>;
using Sizes = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
using Place = std::tuple<Sizes, int, int>;

KernelModule load_module(const std::string& file, const std::optional<nb::bytes>& content, const std::string& target,
                         std::string default_target, std::optional<int> wave, Lines includes, Lines defines,
                         std::string rocm, Lines flags) {
  HipSource source{.name = file};
  if (content) source.text.emplace(content->c_str(), content->size());
  const nb::gil_scoped_release released;
  std::ignore = llvm_reader();  // Before the compiler takes its time.
  const CompiledCode code = load_kernel_file(source, {.target = target,
                                                      .wave = wave,
                                                      .include_folders = std::move(includes),
                                                      .defines = std::move(defines),
                                                      .rocm = std::move(rocm),
                                                      .flags = std::move(flags),
                                                      .default_target = std::move(default_target)});
  return {code, file, target.empty() ? nullptr : &find_target(target), chosen_wave(target, wave)};
}

/// The caller must keep the memory.
std::span<std::byte> memory_at(std::uintptr_t address, std::size_t bytes) {
  return {reinterpret_cast<std::byte*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

std::pair<std::uintptr_t, std::size_t> extent_of(std::span<std::byte> memory) {
  return {reinterpret_cast<std::uintptr_t>(memory.data()), memory.size()};
}

/// The report as JSON, a line for each finding, and the notes.
std::tuple<std::string, Lines, Lines> launch(Device& device, const Kernel& kernel,
                                             const std::vector<KernelArgument>& arguments, Sizes grid, Sizes block,
                                             std::optional<Sizes> cluster, std::int64_t shared_bytes, bool check_races,
                                             double time_limit, int threads, std::optional<Place> trace) {
  LaunchOptions options{.grid = std::make_from_tuple<Dim3>(grid),
                        .block = std::make_from_tuple<Dim3>(block),
                        .shared_bytes = shared_bytes,
                        .check_races = check_races,
                        .time_limit = time_limit,
                        .threads = threads};
  if (cluster) options.cluster = std::make_from_tuple<Dim3>(*cluster);
  if (trace)
    options.trace = {std::make_from_tuple<Dim3>(std::get<0>(*trace)), std::get<1>(*trace), std::get<2>(*trace)};
  LaunchReport report;
  run_interruptibly([&](const Progress& progress) {
    options.progress = progress;
    report = device.launch(kernel, options, arguments);
  });
  Request call;
  note_report(report, call.front());
  Lines lines;
  lines.reserve(report.findings.size());
  for (const Finding& finding : report.findings) lines.push_back(to_string(finding));
  return {report_json(kernel, report).text(), std::move(lines), std::move(call.notes)};
}

std::vector<std::int64_t> parameter_bytes(const Kernel& kernel) {
  std::vector<std::int64_t> sizes;
  for (const KernelParameter& parameter : kernel.info().parameters.value_or(std::vector<KernelParameter>()))
    sizes.push_back(parameter.bytes);
  return sizes;
}

void bind_arguments(nb::module_& core) {
  nb::enum_<Kind>(core, "Memory")
      .value("INPUT", Kind::kInput)
      .value("OUTPUT", Kind::kOutput)
      .value("INOUT", Kind::kInOut)
      .value("BYTES", Kind::kBytes);
  nb::class_<KernelArgument>(core, "Argument").def(nb::init<>());
  core.def("memory_argument", [](Kind kind, std::uintptr_t address, std::size_t bytes, std::string_view format) {
    return KernelArgument{.kind = kind, .memory = memory_at(address, bytes), .format = &find_format(format)};
  });
  core.def("pointer_argument", [](std::uintptr_t address) { return pointer_argument(memory_at(address, 0).data()); });
  core.def("scalar_argument",
           [](std::string_view format, Code code) { return scalar_argument(find_format(format), code); });
  core.def("struct_argument", struct_argument);
}

}  // namespace

void bind_launch(nb::module_& core) {
  bind_arguments(core);
  nb::class_<Kernel>(core, "Kernel")
      .def("name", &Kernel::name)
      .def("wave", &Kernel::wave)
      .def("parameter_bytes", parameter_bytes)
      .def("resources", [](const Kernel& kernel) { return resources_json(kernel.resources()).text(); });
  nb::class_<KernelModule>(core, "Module")
      .def("target", [](const KernelModule& module) { return module.target().name; })
      .def("kernel_names", &KernelModule::kernel_names)
      .def("kernel", &KernelModule::kernel, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Device>(core, "Device")
      .def(nb::init<>())
      .def("map", [](Device& device, std::uintptr_t address, std::size_t bytes, std::string name,
                     bool read_only) { device.map(memory_at(address, bytes), std::move(name), read_only); })
      .def("release",
           [](Device& device, std::uintptr_t address) { return device.release(memory_at(address, 0).data()); })
      .def("memory_at",
           [](const Device& device, std::uintptr_t address) {
             return extent_of(device.memory_at(memory_at(address, 0).data()));
           })
      .def("variable", [](Device& device, const KernelModule& module,
                          std::string_view name) { return extent_of(device.variable(module, name)); })
      .def("launch", launch);
  core.def("lds_bytes", [](std::string_view target) { return find_target(target).instruction_set->memory.lds_bytes; });
  core.def("finding_kinds", [] {
    Lines names;
    for (int kind = 0; kind <= static_cast<int>(FindingKind::kTimeLimit); ++kind)
      names.emplace_back(name_of(static_cast<FindingKind>(kind)));
    return names;
  });
  core.def("load_module", load_module);
  core.def("launch_is_available", launch_is_available);
}

}  // namespace wavemma
