#include "tools/cli/input/registers.h"

#include <fmt/core.h>

#include <utility>

#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "wavemma/io/files/input_file.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

RegisterDump load_dump(const Arguments& arguments) {
  const std::string dump = arguments.text("--dump");
  // Registers given inline have a separator between name and value.
  if (!names_a_file(dump) && dump.find_first_of(" :={") != std::string::npos)
    return parse_register_dump(dump, "--dump");
  return parse_register_dump(read_text_file(dump), dump == "-" ? "standard input" : dump);
}

}  // namespace

std::vector<Option> wave_input_options() {
  return {{.name = "--registers",
           .help = "The operands are registers, not matrices: hex words, a row per register or per lane."},
          {.name = "--asm",
           .value = "LINE",
           .help = "A line from llvm-objdump, rocgdb or a compiler.",
           .heading = "Instead of INSTR and its operands"},
          {.name = "--dump",
           .value = "FILE",
           .file = FileUse::kRead,
           .help = "The registers for --asm, as rocgdb prints them, or text such as \"v[0:3]: 3c003c00; s4: 0x7f\"."}};
}

WaveOperands load_registers(const Arguments& arguments, const Operation& operation) {
  if (operation.instruction->sparse && !arguments.has("--index")) {
    throw Error("with --registers, a sparse instruction needs --index; 44444444 is positions 0 and 1 in every group");
  }
  OperandTensors words;
  for (const Operand operand : kInputOperands) {
    const std::string option = option_for(operand);
    if (!arguments.has(option)) continue;
    words[operand] = read_tensor_or_text(arguments.text(option), option, {.expected = &kU32, .hex = true});
  }
  return to_wave_operands(operation, words, command_line());
}

bool gives_assembly(const Arguments& arguments) {
  if (arguments.has("--asm") == arguments.has("--dump")) return arguments.has("--asm");
  throw Error(arguments.has("--asm") ? "--asm needs --dump, the content of the registers"
                                     : "--dump needs --asm, the line of assembly that names the registers");
}

LoadedAssembly load_assembly(const Arguments& arguments) {
  RegisterDump dump = load_dump(arguments);
  const Mode mode = arguments.has("--mode") ? parse_mode(arguments.text("--mode")) : dump.mode.value_or(Mode{});
  if (dump.mode && *dump.mode != mode) {
    print_note("--mode overrides the dump's mode");
  } else if (dump.mode && mode != Mode{}) {
    print_note(fmt::format("the dump's mode is {}", to_string(mode)));
  }
  return {parse_assembly(target_name_from(arguments), arguments.text("--asm"),
                         {.wave = wave_from(arguments), .mode = mode}),
          std::move(dump.registers)};
}

}  // namespace wavemma
