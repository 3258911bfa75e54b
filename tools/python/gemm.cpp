// Whole matrices: computing, quantizing and judging them, and golden sets.
#include "bindings.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/sim/mx.h"
#include "wavemma/validation/golden/folder.h"

namespace wavemma {
namespace {

std::tuple<ReturnedCodes, std::string, std::string> compute_gemm(Request& request, const GivenArrays& given) {
  TensorResult result;
  std::string details;
  with_problem(request, to_operands(given), [&](const GemmProblem& problem) {
    result = compute(problem);
    details = details_json(problem.datapath.operation).text();
  });
  request.front().note(result.evidence);
  return {to_codes(std::move(result.d)), std::move(details), evidence_text(result.evidence)};
}

/// The values, the scales, and what was lost if any value was out of range.
using Quantized = std::tuple<ReturnedCodes, std::optional<ReturnedCodes>, std::optional<std::string>>;

Quantized quantize_with(const GivenCodes& given,
                        const std::function<QuantizedTensor(const Tensor&, const Progress&)>& method) {
  const Tensor source = to_tensor(given);
  QuantizedTensor result;
  run_interruptibly([&](const Progress& progress) { result = method(source, progress); });
  const Losses& losses = result.losses;
  return {to_codes(std::move(result.values)),
          result.scales.format != nullptr ? std::optional(to_codes(std::move(result.scales))) : std::nullopt,
          losses.saturated + losses.not_finite != 0 ? std::optional(to_string(losses)) : std::nullopt};
}

/// The `rounding` and `overflow` of a conversion take the names that a GEMM's do.
template <class Enum>
Enum named_choice(OptionalField<Enum> field, std::string_view name) {
  const RequestOption& option = option_for(field);
  return static_cast<Enum>(find_choice(option.name, option.value, name));
}

Quantized quantize_plain(const GivenCodes& given, std::string_view to, std::string_view rounding,
                         std::string_view overflow, int threads) {
  const EncodeOptions encoding{named_choice(&GemmRequest::rounding, rounding),
                               named_choice(&GemmRequest::overflow, overflow)};
  return quantize_with(given, [&](const Tensor& source, const Progress& progress) {
    return quantize(source, find_format(to), {encoding, threads}, progress);
  });
}

Quantized quantize_blocks(const GivenCodes& given, std::string_view to, bool along_rows, int block,
                          std::string_view scale_format, std::string_view rounding, int threads) {
  const MxOptions options{.scale = &find_format(scale_format),
                          .block = block,
                          .axis = along_rows ? BlockAxis::kAlongRows : BlockAxis::kAlongColumns,
                          .rounding = named_choice(&GemmRequest::rounding, rounding),
                          .threads = threads};
  return quantize_with(given, [&](const Tensor& source, const Progress& progress) {
    return quantize_mx(source, find_format(to), options, progress);
  });
}

ReturnedCodes decode_codes(const GivenCodes& given, std::string_view format) {
  Tensor codes = to_tensor(given);
  codes.untyped = true;
  run_interruptibly([&](const Progress& progress) {
    codes = quantize(convert_operand(std::move(codes), find_format(format), "codes", {}), kF64, {}, progress).values;
  });
  return to_codes(std::move(codes));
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
  const Operand operand = find_operand(name);
  return set.has(operand) ? std::optional(to_codes(set[operand])) : std::nullopt;
}

}  // namespace

void bind_gemm(nb::module_& core) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  core.def("gemm", compute_gemm);
  core.def("format_name", [](std::string_view name) { return find_format(name).name; });
  core.def("quantize", quantize_plain);
  core.def("quantize_mx", quantize_blocks);
  core.def("decode", decode_codes);
  nb::class_<GoldenSet>(core, "GoldenSet")
      .def("operand", operand_of)
      .def("details", [](const GoldenSet& set) { return details_json(set.recipe.datapath.operation).text(); })
      .def("evidence", [](const GoldenSet& set) { return evidence_text(set.evidence); })
      .def("save", save_set, without_gil);
  core.def("make_golden", make_set);
  core.def("load_golden", read_intact_golden, without_gil);
}

}  // namespace wavemma
