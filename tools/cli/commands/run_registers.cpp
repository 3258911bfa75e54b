#include "tools/cli/commands/run_registers.h"

#include <fmt/core.h>

#include "tools/cli/commands/run_matrices.h"
#include "tools/cli/operand_input.h"
#include "wavemma/io/tensor_file.h"
#include "wavemma/isa/error.h"

namespace wavemma {
namespace {

/// The words as registers x lanes; absent if the shape fits in no way. No operand has as many registers as lanes.
MatrixView as_registers(const MatrixView& words, int count, int lanes) {
  if (words.rows == count && words.cols == lanes) return words;
  if (words.rows == lanes && words.cols == count) return words.transposed();
  const Index entries = words.rows * words.cols;
  if (entries != 1 && (entries != count || std::min(words.rows, words.cols) != 1)) return {};
  return {.format = &kU32,
          .data = words.data,
          .rows = count,
          .cols = lanes,
          .row_stride = entries == 1 ? 0 : 1,
          .col_stride = 0};
}

Registers load_operand(const Arguments& arguments, const Operation& operation, Operand operand) {
  const std::string option = option_for(operand);
  const Format& format = operation.format(operand);
  const Tensor tensor = read_tensor_or_text(arguments.text(option), option, {.expected = &kU32, .hex = true});
  const Format& type = *tensor.format;
  const int count = operation.register_count(operand);
  const int lanes = operation.instruction->wave;

  const bool holds_words = type == kU32 || type == kI32 || (type == kF32 && (format == kF32 || format == kXf32));
  const bool holds_items = type.width() % 8 == 0 && (type == format || type == code_format(format));
  MatrixView words;
  if (tensor.batches() == 1 && holds_words) {
    words = as_registers(tensor.matrix(), count, lanes);
  } else if (tensor.batches() == 1 && holds_items && tensor.matrix().rows == lanes &&
             tensor.matrix().cols * type.width() == 32 * count) {
    words = MatrixView{&kU32, tensor.bytes.data(), lanes, count, count}.transposed();
  }
  if (!words.present()) {
    throw Error(
        fmt::format("{0} is {1} of {2}, but the operand has {3} register{4} in {5} lanes. Give 32-bit words "
                    "(one for all, one per register, {3}x{5} or {5}x{3}), or a row of {6} for each lane",
                    option, shape_text(tensor.shape), type.name, count, count == 1 ? "" : "s", lanes,
                    format.width() % 8 == 0 ? format.name : "packed bytes"));
  }
  Registers registers = Registers::zeros(count, lanes);
  for (int reg = 0; reg < count; ++reg) {
    for (int lane = 0; lane < lanes; ++lane) registers.at(reg, lane) = words.at(reg, lane);
  }
  return registers;
}

}  // namespace

WaveOperands load_registers(const Arguments& arguments, const Operation& operation) {
  using enum Operand;
  if (operation.instruction->sparse && !arguments.has("--index")) {
    throw Error("with --registers, a sparse instruction needs --index; 44444444 is positions 0 and 1 in every group");
  }
  WaveOperands operands;
  for (const Operand operand : {kA, kB, kC, kIndex, kScaleA, kScaleB}) {
    if (arguments.has(option_for(operand))) {
      operands[operand] = load_operand(arguments, operation, operand);
    } else if (operation.instruction->scaled() && (operand == kScaleA || operand == kScaleB)) {
      operands[operand] = unit_scales(operation, operand);
    }
  }
  return operands;
}

}  // namespace wavemma
