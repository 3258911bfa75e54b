// Why an output has its bits, and why a kernel's differ.
#include <fmt/format.h>

#include <algorithm>

#include "bindings.h"
#include "wavemma/isa/error.h"
#include "wavemma/validation/explain/explain.h"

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

Explanation explain(Request& request, const GivenOperands& given, const std::vector<Index>& index) {
  std::optional<Explanation> explanation;
  with_problem(request, given, [&](const GemmProblem& problem) {
    const auto [batch, row, col] = place_of(problem, index);
    explanation = explain_gemm(problem.datapath, problem.operands(batch), {row, col}, problem.options);
    explanation->options.progress = {};
    if (problem.batches() > 1) explanation->batch = batch;
  });
  request.front().note(explanation->evidence);
  return std::move(*explanation);
}

ReturnedCodes output_of(const Explanation& explanation) {
  Matrix d(*explanation.d.format, 1, 1);
  d.set(0, 0, explanation.d.code);
  return to_codes(to_tensor(std::move(d)));
}

}  // namespace

void bind_judging(nb::module_& core) {
  nb::class_<Explanation>(core, "Explanation")
      .def("d", output_of)
      .def("json", [](const Explanation& self) { return explanation_json(self).text(); })
      .def("text",
           [](const Explanation& self, std::string steps) { return explanation_text(self, {std::move(steps)}); })
      .def("beside", [](const Explanation& self, const Explanation& other, std::string steps) {
        return explanation_text(side_by_side(self, other), {std::move(steps)});
      });
  core.def("explain", explain);
}

}  // namespace wavemma
