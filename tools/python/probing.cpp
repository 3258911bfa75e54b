// A Python function as the kernel of a probe.
#include "bindings.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/probe/probe.h"

namespace wavemma {
namespace {

/// For a, b and the scales that there are: a format, and the rows and columns.
using Shapes = std::map<std::string, std::tuple<std::string, Index, Index>>;

/// `kernel` takes the codes of those operands by their names, and returns D's.
ProbeReport probe_function(Request& request, const Shapes& shapes, const nb::callable& kernel) {
  constexpr std::array kInputs{std::pair{"a", &GemmOperands::a}, std::pair{"b", &GemmOperands::b},
                               std::pair{"scale_a", &GemmOperands::scale_a},
                               std::pair{"scale_b", &GemmOperands::scale_b}};
  BlackBox box;
  for (const auto& [name, member] : kInputs) {
    if (!shapes.contains(name)) continue;
    const auto& [format, rows, cols] = shapes.at(name);
    box.like.*member = {&container_format(find_format(format)), nullptr, rows, cols};
  }
  box.run = [&](const GemmOperands& operands) {
    const nb::gil_scoped_acquire acquired;
    nb::dict inputs;
    for (const auto& [name, member] : kInputs) {
      if ((operands.*member).present()) inputs[name] = to_codes(to_tensor(Matrix(operands.*member)));
    }
    const nb::object returned = kernel(inputs);
    const Tensor d = to_tensor(nb::cast<GivenCodes>(returned));
    if (d.shape.size() != 2) throw Error("the kernel must return a matrix, but its output is " + shape_text(d.shape));
    return Matrix(d.matrix());
  };
  ProbeReport report;
  run_interruptibly([&](const Progress& progress) { report = probe_gemm(box, request, progress); });
  if (report.reproduction) request.front().note(report.reproduction->datapath.operation.evidence);
  return report;
}

}  // namespace

void bind_probe(nb::module_& core) {
  nb::class_<ProbeReport>(core, "ProbeReport")
      .def("json", [](const ProbeReport& self) { return json_text(probe_json(self)); })
      .def("text", [](const ProbeReport& self) { return to_string(self, OptionStyle::kKeywords); })
      .def("terms",
           [](const ProbeReport& self, Index row, Index col) { return terms_json(self.map, {row, col}).text(); });
  core.def("probe", probe_function);
}

}  // namespace wavemma
