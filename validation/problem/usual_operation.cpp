#include "wavemma/validation/problem/usual_operation.h"

#include <utility>

#include "wavemma/io/operands/tensor_conversion.h"

namespace wavemma {

Operation usual_operation(std::string_view target, const GemmOperands& operands, const Schedule& schedule) {
  using enum Operand;
  OperandTensors shapes;
  for (const auto& [operand, view] : {std::pair{kA, operands.a},
                                      {kB, operands.b},
                                      {kIndex, operands.index},
                                      {kScaleA, operands.scale_a},
                                      {kScaleB, operands.scale_b}}) {
    if (view.present()) shapes[operand] = {.format = view.format, .shape = {view.rows, view.cols}};
  }
  const Instruction& usual = usual_instruction(find_target(target), types_of(shapes, {}, schedule.swap_operands));
  FormatChoice formats{operands.a.format, operands.b.format, operands.scale_a.format, operands.scale_b.format};
  if (schedule.swap_operands) formats = {formats.b, formats.a, formats.scale_b, formats.scale_a};
  return with_formats(make_operation(usual), formats);
}

}  // namespace wavemma
