// Whole matrices: computing them, and golden sets.
#include "bindings.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/golden/folder.h"
#include "wavemma/validation/problem/gemm_parts.h"

namespace wavemma {
namespace {

/// What lies behind a result. It is put into words only on request.
struct Provenance {
  Operation operation;
  Evidence evidence;
};

/// A and B may be packed fp4, which the CPU reads in place.
GivenOperands borrow_operands(const Request& request, GivenArrays& given) {
  std::vector<Operand> packed;
  for (auto& [name, codes] : given) {
    if (codes.first != "e2m1x2") continue;
    codes.first = kU8.name;
    packed.push_back(find_operand(name));
  }
  GivenOperands operands = to_operands(given, borrow_tensor);
  for (const Operand operand : packed) {
    Tensor& tensor = operands[operand];
    tensor = as_pairs(std::move(tensor), kE2m1, operand == Operand::kA ? Pairs::kInRows : Pairs::kInColumns);
    if (request.device.value_or(GemmDevice::kCpu) != GemmDevice::kCpu) tensor = unpack_pairs(std::move(tensor));
  }
  return operands;
}

std::pair<ReturnedCodes, Provenance> compute_gemm(Request& request, GivenArrays given) {
  TensorResult result;
  Operation operation;
  with_problem(request, borrow_operands(request, given), [&](GemmProblem& problem) {
    result = compute(problem);
    operation = std::move(problem.datapath.operation);
  });
  request.front().note(result.evidence);
  return {to_codes(std::move(result.d)), {std::move(operation), std::move(result.evidence)}};
}

/// A format's name, and the address, shape and strides of its codes on a GPU. There is at least one.
using GpuCodes = std::tuple<std::string_view, std::uintptr_t, std::vector<Index>, std::vector<Index>>;

/// `allocate(format, shape, bytes of an entry)` returns the address for D.
Provenance compute_on_gpu(Request& request, const GivenArrays& on_host,
                          const std::map<std::string_view, GpuCodes>& on_gpu, std::uintptr_t stream,
                          const nb::callable& allocate) {
  require_gpu(request.device.value());
  GivenOperands operands = to_operands(on_host, borrow_tensor);
  // NOLINTBEGIN(performance-no-int-to-ptr): torch gives addresses as integers.
  for (const auto& [name, codes] : on_gpu) {
    const auto& [format, address, shape, strides] = codes;
    operands[find_operand(name, kGemmOperands)] = {.format = &find_format(format),
                                                   .shape = shape,
                                                   .borrowed = reinterpret_cast<const std::byte*>(address),
                                                   .strides = strides,
                                                   .on_gpu = true};
  }
  Provenance provenance;
  with_problem(request, std::move(operands), [&](GemmProblem& problem) {
    problem.options.stream = reinterpret_cast<void*>(stream);
    const Format& format = problem.output_format();
    const std::vector<Index> shape = problem.result_shape();
    const std::vector<GemmOperands> batch = every_batch(problem);
    const auto d = [&] {
      const nb::gil_scoped_acquire with_gil;
      return nb::cast<std::uintptr_t>(allocate(format.name, shape, format.storage_bytes()));
    }();
    provenance.evidence = gemm_on_gpu(problem.datapath, batch, problem.options, reinterpret_cast<std::byte*>(d));
    provenance.operation = std::move(problem.datapath.operation);
  });
  // NOLINTEND(performance-no-int-to-ptr)
  request.front().note(provenance.evidence);
  return provenance;
}

/// Makes CUDA the request's device if that can be used, and otherwise notes why not.
bool prefer_cuda(Request& request) try {
  require_gpu(GemmDevice::kCuda);
  request.device = GemmDevice::kCuda;
  return true;
} catch (const MissingPart& error) {
  request.front().note(std::string("using the CPU, because ") + error.what());
  return false;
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
  core.def("gemm_on_gpu", compute_on_gpu);
  core.def("prefer_cuda", prefer_cuda);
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
