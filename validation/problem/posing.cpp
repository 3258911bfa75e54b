#include "wavemma/validation/problem/posing.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/io/operands/scale_use.h"
#include "wavemma/support/error.h"

namespace wavemma {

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

GemmProblem pose_random_gemm(const GemmRequest& request, const GemmSize& size, std::uint64_t seed, const Front& front) {
  const Datapath datapath = requested_datapath(with_instruction(request, {}, front));
  const GemmOptions options = to_gemm_options(request, front);
  return {datapath, options, to_tensors(generate_gemm(datapath.operation, size, {.seed = seed}, options))};
}

GemmOptions to_gemm_options(const GemmRequest& request, const Front& front) {
  if (request.split_k == 1 && request.reduction) front.note(mention("reduction") + " has no effect: K has one part");
  return to_gemm_options(request);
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
