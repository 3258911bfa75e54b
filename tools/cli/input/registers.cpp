#include "tools/cli/input/registers.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

RegisterDump load_dump(const std::string& dump) {
  // Registers given inline have a separator between name and value.
  if (!names_a_file(dump) && dump.find_first_of(" :={") != std::string::npos)
    return parse_register_dump(dump, "--dump");
  return parse_register_dump(read_text_file(dump), dump == "-" ? "standard input" : dump);
}

}  // namespace

Options add_registers(CommandLine& line, RegisterArgs& args, const Options& operands) {
  const Options registers =
      line.add("--registers", args.as_registers,
               "The operands are registers, not matrices: hex words, a row per register or per lane.");
  line.section("Instead of INSTR and its operands");
  const Options assembly = line.add("--asm LINE", args.assembly, "A line from llvm-objdump, rocgdb or a compiler.");
  const Options dump =
      line.add("--dump FILE", args.dump,
               "The registers for --asm, as rocgdb prints them, or text such as \"v[0:3]: 3c003c00; s4: 0x7f\".");
  dump.file(FileUse::kRead).needs(assembly);
  assembly.needs(dump).excludes(
      operands + registers +
      line.named({"INSTR", "--modifiers", "--a-format", "--b-format", "--scale-a-format", "--scale-b-format"}));
  return registers + assembly + dump;
}

WaveOperands read_registers(const Operation& operation, const OperandSpecs& specs) {
  if (!specs.at(Operand::kA) || !specs.at(Operand::kB)) throw Error("give both --a and --b");
  if (operation.instruction->sparse && !specs.at(Operand::kIndex)) {
    throw Error("with --registers, a sparse instruction needs --index; 44444444 is positions 0 and 1 in every group");
  }
  OperandTensors words;
  for (const auto& [operand, spec] : specs) {
    if (spec) words[operand] = read_tensor_or_text(*spec, flag_of(operand), {.expected = &kU32, .hex = true});
  }
  return to_wave_operands(operation, words);
}

LoadedAssembly load_assembly(const GemmRequest& request, const RegisterArgs& args) {
  RegisterDump dump = load_dump(args.dump);
  const Mode mode = request.mode ? parse_mode(*request.mode) : dump.mode.value_or(Mode{});
  if (dump.mode && *dump.mode != mode) {
    print_note("--mode overrides the dump's mode");
  } else if (dump.mode && mode != Mode{}) {
    print_note(fmt::format("the dump's mode is {}", to_string(mode)));
  }
  return {parse_assembly(requested_target(request), *args.assembly, {.wave = requested_wave(request), .mode = mode}),
          std::move(dump.registers)};
}

}  // namespace wavemma
