#include "wavemma/validation/problem/posing.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/io/operands/scale_use.h"
#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/problem/seeded_operands.h"

namespace wavemma {
namespace {

/// Some rows or columns of a matrix.
struct Lines {
  std::vector<Index> numbers;
  std::vector<Index> whole_shape;
  bool are_rows = true;

  /// Copies them between the whole matrix and a matrix of only them.
  void copy(Tensor& whole, Tensor& part, bool to_whole) const {
    with_storage_type(*whole.format, [&]<class T>(T) {
      for (Index row = 0; row < part.shape[0]; ++row) {
        for (Index col = 0; col < part.shape[1]; ++col) {
          const Index in_part = row * part.shape[1] + col;
          const Index in_whole = are_rows ? numbers[row] * whole_shape[1] + col : row * whole_shape[1] + numbers[col];
          to_whole ? store_entry(whole.bytes.data(), in_whole, load_entry<T>(part.data(), in_part))
                   : store_entry(part.bytes.data(), in_part, load_entry<T>(whole.data(), in_whole));
        }
      }
    });
  }
};

Tensor zeros_of(const Format& format, const std::vector<Index>& shape) {
  return {&format, shape, Bytes(tensor_bytes(format, shape, "an operand"))};
}

/// Reduces a matrix of wide floats to the selected lines, if they are few enough for that to pay.
std::optional<Lines> take_lines(Tensor& tensor, const std::optional<std::string>& list, bool are_rows,
                                std::string_view option) {
  constexpr Index kLeastSaving = 8;
  if (!list || tensor.shape.size() != 2 || !tensor.is_compact() || (*tensor.format != kF32 && *tensor.format != kF64))
    return std::nullopt;
  std::vector<Index> shape = tensor.shape;
  Index& count = shape[are_rows ? 0 : 1];
  Lines lines{parse_index_list(*list, count, mention(option)), shape, are_rows};
  std::ranges::sort(lines.numbers);
  lines.numbers.erase(std::ranges::unique(lines.numbers).begin(), lines.numbers.end());
  if (std::ssize(lines.numbers) * kLeastSaving > count) return std::nullopt;
  count = std::ssize(lines.numbers);
  Tensor part = zeros_of(*tensor.format, shape);
  lines.copy(tensor, part, /*to_whole=*/false);
  tensor = std::move(part);
  return lines;
}

}  // namespace

GemmProblem pose_gemm(const GemmRequest& request, GivenOperands given, const Front& front) {
  const GemmRequest named = with_instruction(request, given, front);
  return pose_gemm(named, convert_gemm_operands(named, std::move(given), front), front);
}

GemmProblem pose_gemm(const GemmRequest& request, ConvertedOperands operands, const Front& front) {
  if (!operands.has(Operand::kC) && request.beta.value_or(0) != 0)
    throw Error(fmt::format("{} cannot be used with an absent C; add {}", mention("beta"), mention("c")));
  GemmProblem problem{.datapath = requested_datapath(request, operands.operation),
                      .options = to_gemm_options(request, front),
                      .inputs = {std::move(operands.tensors)},
                      .transpose_a = request.transpose_a,
                      .transpose_b = request.transpose_b};
  return with_dequantized_weights(std::move(problem), front);
}

GemmProblem pose_gemm_part(const GemmRequest& request, GivenOperands given, const std::optional<std::string>& rows,
                           const std::optional<std::string>& cols, const Front& front) {
  using enum Operand;
  const GemmRequest named = with_instruction(request, given, front);
  const std::optional<Lines> of_a = take_lines(given[kA], rows, !request.transpose_a, "rows");
  const std::optional<Lines> of_b = take_lines(given[kB], cols, request.transpose_b, "cols");
  given.source_of = [&, source_of = std::move(given.source_of)](Operand operand, const Format* own) {
    OperandSource source = source_of(operand, own);
    if ((operand == kA && of_a) || (operand == kB && of_b)) source.label = "the selected part of " + source.label;
    return source;
  };
  ConvertedOperands operands = convert_gemm_operands(named, std::move(given), front);
  for (const auto& [operand, lines] : {std::pair{kA, &of_a}, {kB, &of_b}}) {
    if (!*lines) continue;
    Tensor part = std::exchange(operands[operand], zeros_of(*operands[operand].format, (*lines)->whole_shape));
    (*lines)->copy(operands[operand], part, /*to_whole=*/true);
  }
  return pose_gemm(named, std::move(operands), front);
}

GemmProblem pose_random_gemm(const GemmRequest& request, const GemmSize& size, std::uint64_t seed, const Front& front) {
  const SeededGemm gemm = seeded_gemm(request, front);
  const GemmOptions options = to_gemm_options(request, front);
  return with_dequantized_weights({gemm.datapath, options, seeded_operands(gemm, size, {.seed = seed}, options)});
}

GemmOptions to_gemm_options(const GemmRequest& request, const Front& front) {
  if (request.split_k == 1 && request.reduction) front.note(mention("reduction") + " has no effect: K has one part");
  GemmOptions options = to_gemm_options(request);
  if (options.device != GemmDevice::kCpu) require_gpu(options.device);
  return options;
}

OpenChoices unnamed_in(const GemmRequest& request) {
  return {.instruction = !request.instruction,
          .k_order = !request.k_order,
          .swap_operands = !request.swap_operands.has_value(),
          .split_k = !request.split_k,
          .split_tile = !request.split_tile,
          .reduction = !request.reduction,
          .collapse = !request.collapse,
          .c_entry = !request.c_entry,
          .fusion = !request.unfused.has_value(),
          .promote_k = !request.promote_k,
          .scale_order = !request.scale_order,
          .scale_fusion = !request.unfused_scales.has_value()};
}

Operation usual_operation(std::string_view target, const GemmOperands& operands, const Schedule& schedule) {
  using enum Operand;
  GivenOperands shapes;
  for (const auto& [operand, view] : {std::pair{kA, operands.a},
                                      {kB, operands.b},
                                      {kIndex, operands.index},
                                      {kScaleA, operands.scale_a},
                                      {kScaleB, operands.scale_b}}) {
    if (view.present()) shapes[operand] = {.format = view.format, .shape = {view.rows, view.cols}};
  }
  if (!shapes.has(kA) || !shapes.has(kB)) throw Error("a GEMM needs both A and B");
  GemmRequest request =
      to_request({.schedule = {.swap_operands = schedule.swap_operands, .scaling = schedule.scaling}});
  request.target = target;
  FormatChoice formats{operands.a.format, operands.b.format, operands.scale_a.format, operands.scale_b.format};
  if (schedule.swap_operands) formats = {formats.b, formats.a, formats.scale_b, formats.scale_a};
  const Operation usual =
      requested_operation({.target = request.target, .instruction = with_instruction(request, shapes, {}).instruction});
  return with_formats(usual, usual.instruction->scaled() ? formats : FormatChoice{formats.a, formats.b});
}

}  // namespace wavemma
