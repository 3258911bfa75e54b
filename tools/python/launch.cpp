// Whole kernels.
#include "wavemma/sim/launch/launch.h"

#include "bindings.h"
#include "wavemma/io/kernel_file.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/isa/targets/wave_size.h"

namespace wavemma {
namespace {

using Kind = KernelArgument::Kind;
using Lines = std::vector<std::string>;
using Sizes = std::tuple<std::int64_t, std::int64_t, std::int64_t>;

struct LoadedKernel {
  Kernel kernel;
  const Target* target;
};

LoadedKernel load_kernel(const std::string& file, const std::optional<std::string>& text, std::string_view name,
                         const std::string& target_name, std::optional<int> wave, std::vector<std::string> includes,
                         std::vector<std::string> defines, std::string rocm) {
  const Target& target = find_target(target_name);
  const std::string ir =
      load_ir({file, text}, {target_name, wave, std::move(includes), std::move(defines), std::move(rocm)});
  return {KernelModule(ir, file, target, chosen_wave(target_name, wave)).kernel(name), &target};
}

/// The argument points into the array, which the caller must keep.
KernelArgument memory_argument(Kind kind, const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array) {
  return {.kind = kind,
          .memory = {static_cast<std::byte*>(const_cast<void*>(array.data())), array.nbytes()},
          .format = &find_format("u" + std::to_string(8 * array.itemsize()))};
}

/// The report as JSON, a line for each finding, and the notes.
std::tuple<std::string, Lines, Lines> launch(const LoadedKernel& loaded, const std::vector<KernelArgument>& arguments,
                                             Sizes grid, Sizes block, std::int64_t shared_bytes, bool check_races,
                                             double time_limit, int threads) {
  LaunchReport report;
  run_interruptibly([&](const Progress& progress) {
    report = loaded.kernel.launch({.grid = std::make_from_tuple<Dim3>(grid),
                                   .block = std::make_from_tuple<Dim3>(block),
                                   .shared_bytes = shared_bytes,
                                   .check_races = check_races,
                                   .time_limit = time_limit,
                                   .threads = threads,
                                   .progress = progress},
                                  arguments);
  });
  Request call;
  note_report(report, call.front());
  Lines lines;
  lines.reserve(report.findings.size());
  for (const Finding& finding : report.findings) lines.push_back(to_string(finding));
  return {report_json(loaded.kernel, *loaded.target, report).text(), std::move(lines), std::move(call.notes)};
}

}  // namespace

void bind_launch(nb::module_& core) {
  nb::enum_<Kind>(core, "Memory")
      .value("INPUT", Kind::kInput)
      .value("OUTPUT", Kind::kOutput)
      .value("INOUT", Kind::kInOut)
      .value("BYTES", Kind::kBytes);
  nb::class_<KernelArgument>(core, "Argument").def(nb::init<>());
  core.def("memory_argument", memory_argument);
  core.def("scalar_argument",
           [](std::string_view format, Code code) { return scalar_argument(find_format(format), code); });
  core.def("struct_argument", struct_argument);
  nb::class_<LoadedKernel>(core, "Kernel")
      .def("name", [](const LoadedKernel& loaded) { return loaded.kernel.name(); })
      .def("launch", launch);
  core.def("load_kernel", load_kernel, nb::call_guard<nb::gil_scoped_release>());
  core.def("launch_is_available", launch_is_available);
}

}  // namespace wavemma
