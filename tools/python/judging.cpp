// Why an output has its bits, and why a kernel's differ.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bindings.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/diagnose.h"
#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/reference/step_losses.h"

namespace wavemma {
namespace {

/// Reads an index into D as NumPy does.
Place place_of(const GemmProblem& problem, const std::vector<Index>& index) {
  const std::vector<Index> shape = problem.whole_shape();
  const auto is_within = [](Index at, Index size) { return at >= -size && at < size; };
  if (!std::ranges::equal(index, shape, is_within)) {
    throw Error(fmt::format("D has no element [{}]; it is {}", fmt::join(index, ", "), shape_text(shape)));
  }
  Index entry = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    entry = entry * shape[axis] + (index[axis] + shape[axis]) % shape[axis];
  }
  const GemmSize size = problem.size();
  return {entry / size.n / size.m, entry / size.n % size.m, entry % size.n};
}

Explanation explain(Request& request, const GivenArrays& given, const std::vector<Index>& index) {
  std::optional<Explanation> explanation;
  with_problem(request, to_operands(given),
               [&](const GemmProblem& problem) { explanation = explain_place(problem, place_of(problem, index)); });
  request.front().note(explanation->evidence);
  return std::move(*explanation);
}

ReturnedCodes output_of(const Explanation& explanation) {
  Matrix d(*explanation.d.format, 1, 1);
  d.set(0, 0, explanation.d.code);
  return to_codes(to_tensor(std::move(d)));
}

/// The diagnosis as JSON and as text, its settings for `gemm`, the details of the instruction, and whether the output
/// meets the demand.
auto diagnose_output(Request& request, const GivenArrays& given, const GivenCodes& output,
                     std::optional<Demand> demand) {
  const Tensor got = to_tensor(output);
  GivenOperands operands = to_operands(given);
  DiagnoseOptions options{operands[Operand::kA], operands[Operand::kB], unnamed_in(request), demand};
  options.arrays = to_operands(given, borrow_tensor);
  options.arrays[Operand::kD] = borrow_tensor(output);
  options.widening = widen_if_needed(request, operands);
  // A demand infers the instruction. The usual one is then only the first to be tried, and needs no note.
  if (demand) request.instruction = with_instruction(request, operands, {}).instruction;
  Diagnosis diagnosis;
  std::string details;
  with_problem(request, std::move(operands), [&](const GemmProblem& problem) {
    diagnosis = diagnose(problem, got, options);
    details = details_json(problem.datapath.operation).text();
  });
  request.front().note(diagnosis.evidence);
  nb::dict keywords;
  for (const auto& [name, value] : diagnosis.gemm_options) keywords[name.c_str()] = value;
  return nb::make_tuple(json_text(diagnosis_json(diagnosis)), to_string(diagnosis, OptionStyle::kKeywords), keywords,
                        details, demand && diagnosis.meets(*demand));
}

/// For A and for B, the magnitude below which the instruction reads an input as zero; 0 if it keeps subnormals.
std::pair<double, double> flush_limits(Request& request) {
  const Datapath datapath = requested_datapath(request);
  const auto limit = [&](Operand operand) {
    const Format& format = gemm_format(datapath.operation, to_gemm_options(request).schedule, operand);
    return flushes_subnormals(datapath, format) ? std::ldexp(1.0, format.min_exponent()) : 0;
  };
  return {limit(Operand::kA), limit(Operand::kB)};
}

}  // namespace

void bind_judging(nb::module_& core) {
  nb::class_<Explanation>(core, "Explanation")
      .def("d", output_of)
      .def("json", [](const Explanation& self) { return json_text(explanation_json(self)); })
      .def("text", [](const Explanation& self,
                      std::string steps) { return for_python(explanation_text(self, {std::move(steps)})); })
      .def("beside", [](const Explanation& self, const Explanation& other, std::string steps) {
        return for_python(explanation_text(side_by_side(self, other), {std::move(steps)}));
      });
  core.def("explain", explain);
  core.def("flush_limits", flush_limits);
  nb::enum_<Demand>(core, "Demand").value("BITS", Demand::kBits).value("WITHIN_ROUNDING", Demand::kWithinRounding);
  core.def("diagnose", diagnose_output, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace wavemma
