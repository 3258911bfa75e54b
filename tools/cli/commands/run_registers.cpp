#include "tools/cli/commands/run_registers.h"

#include "tools/cli/operand_input.h"
#include "tools/cli/output.h"
#include "wavemma/io/tensor_file.h"
#include "wavemma/io/wave_tensors.h"
#include "wavemma/isa/error.h"

namespace wavemma {

WaveOperands load_registers(const Arguments& arguments, const Operation& operation) {
  using enum Operand;
  if (operation.instruction->sparse && !arguments.has("--index")) {
    throw Error("with --registers, a sparse instruction needs --index; 44444444 is positions 0 and 1 in every group");
  }
  OperandTensors words;
  for (const Operand operand : {kA, kB, kC, kIndex, kScaleA, kScaleB}) {
    const std::string option = option_for(operand);
    if (!arguments.has(option)) continue;
    words[operand] = read_tensor_or_text(arguments.text(option), option, {.expected = &kU32, .hex = true});
  }
  return to_wave_operands(operation, words, command_line());
}

}  // namespace wavemma
