// Whole matrices: computing them, and golden sets.
#include "bindings.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/validation/golden/folder.h"

namespace wavemma {
namespace {

/// What lies behind a result. It is put into words only on request.
struct Provenance {
  Operation operation;
  Evidence evidence;
};

std::pair<ReturnedCodes, Provenance> compute_gemm(Request& request, const GivenArrays& given) {
  TensorResult result;
  Operation operation;
  with_problem(request, to_operands(given, borrow_tensor), [&](GemmProblem& problem) {
    result = compute(problem);
    operation = std::move(problem.datapath.operation);
  });
  request.front().note(result.evidence);
  return {to_codes(std::move(result.d)), {std::move(operation), std::move(result.evidence)}};
}

GoldenSet make_set(Request& request, std::optional<std::tuple<Index, Index, Index>> size, std::string_view pattern,
                   std::uint64_t seed, std::optional<Index> count) {
  GoldenRecipe recipe =
      golden_recipe(request, {find_pattern(pattern), seed},
                    size ? std::optional(std::make_from_tuple<GemmSize>(*size)) : std::nullopt, count, request.front());
  std::optional<GoldenSet> set;
  run_interruptibly([&](const Progress& progress) {
    recipe.options.progress = progress;
    set = make_golden(recipe);
    set->recipe.options.progress = {};
  });
  note_evidence(*set, request.front());
  return std::move(*set);
}

std::vector<std::string> save_set(const GoldenSet& set, std::string folder, bool safetensors, bool cases,
                                  std::string header) {
  return write_golden(set, {std::move(folder), safetensors, cases, std::move(header)});
}

std::optional<ReturnedCodes> operand_of(const GoldenSet& set, std::string_view name) {
  const Operand operand = find_operand(name, kGemmOperands);
  return set.has(operand) ? std::optional(to_codes(set[operand])) : std::nullopt;
}

}  // namespace

void bind_gemm(nb::module_& core) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  core.def("gemm", compute_gemm);
  nb::class_<Provenance>(core, "Provenance")
      .def("instruction", [](const Provenance& self) { return instruction_text(self.operation); })
      .def("evidence", [](const Provenance& self) { return evidence_text(self.evidence); });
  nb::class_<GoldenSet>(core, "GoldenSet")
      .def("operand", operand_of)
      .def("details", [](const GoldenSet& set) { return details_json(set.recipe.datapath.operation).text(); })
      .def("evidence", [](const GoldenSet& set) { return evidence_text(set.evidence); })
      .def("save", save_set, without_gil);
  core.def("make_golden", make_set);
  core.def("load_golden", read_intact_golden, without_gil);
}

}  // namespace wavemma
