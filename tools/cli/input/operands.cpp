#include "tools/cli/input/operands.h"

#include <fmt/format.h>

#include <utility>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using enum Operand;

OperandSource source_of(const std::string& flag, const std::string& spec, const Tensor& tensor) {
  if (names_a_file(spec)) {
    return {flag + ' ' + spec,
            [=](const Format& format) { return fmt::format("write {} {}", flag, spec_with_format(spec, format)); }};
  }
  // Hex codes that are typed beside the instruction come from nowhere else.
  if (tensor.untyped) return {flag};
  return {flag, [](const Format& format) { return fmt::format("write them in hex, with dtype={}", format.name); }};
}

/// Null if only the operand itself can tell.
const Format* expected_format(const GemmRequest& request, Operand operand, const OperandSpecs& specs) {
  if (request.instruction) {
    const bool has_scales = specs.at(kScaleA) || specs.at(kScaleB) || specs.at(kZeroB);
    const Operation named =
        requested_operation({.target = request.target, .instruction = request.instruction, .wave = request.wave});
    if (!has_scales || (named.instruction->scaled() && operand != kZeroB))
      return &container_format(requested_formats(request).format(operand));
    // Float scales and quantized weights keep their own types.
    if (operand == kA && !request.a_format)
      return &container_format(request.swap_operands.value_or(false) ? *named.b : *named.a);
  }
  if (!(operand == kA && request.a_format) && !(operand == kB && request.b_format)) return nullptr;
  const Format& stated = find_format(operand == kA ? *request.a_format : *request.b_format);
  return stated.width() > 8 ? &container_format(stated) : nullptr;  // Which fp8 is meant depends on the instruction.
}

/// The error with `(--a a.npy, --b b.npy)` after it, since the library knows the operands only by their letters.
Error with_operand_files(const Error& error, const OperandSpecs& specs) {
  std::vector<std::string> files;
  for (const auto& [operand, spec] : specs) {
    if (spec && names_a_file(*spec)) files.push_back(flag_of(operand) + ' ' + *spec);
  }
  return files.empty() ? error : Error(fmt::format("{} ({})", error.what(), fmt::join(files, ", ")));
}

RegisterDump load_dump(const std::string& dump) {
  // Registers given inline have a separator between name and value.
  if (!names_a_file(dump) && dump.find_first_of(" :={") != std::string::npos)
    return parse_register_dump(dump, "--dump");
  return parse_register_dump(read_text_file(dump), dump == "-" ? "standard input" : dump);
}

}  // namespace

Options add_operands(CommandLine& line, OperandSpecs& specs) {
  line.section("Operands");
  for (const auto& [operand, help] : {
           std::pair{
               kA,
               "A, M x K: a.npy, model.safetensors:NAME, a.bin:bf16:64x64, a.csv, or numbers such as \"1 2; 3 4\"."},
           {kB, "B, K x N."},
           {kC, "C, M x N. Default: zero."},
           {kIndex, "For a sparse instruction: each stored value's position, 0 to 3. Without it the operand is dense."},
           {kScaleA,
            "A's scales: M x K/block for a scaled instruction; for any other, floats for blocks of any shape. Default: "
            "1."},
           {kScaleB, "B's scales: K/block x N, or floats likewise. Default: 1."},
           {kZeroB, "The zero points of integer weights: B is read as (B - zero) * scale."},
       }) {
    line.add(flag_of(operand) + " TENSOR", specs[operand], help);
  }
  return line.in_section().file(FileUse::kReadTensor);
}

std::string flag_of(Operand operand) { return flag_of(name_of(operand)); }

GivenOperands read_operands(const GemmRequest& request, const OperandSpecs& specs) {
  if (!specs.at(kA) || !specs.at(kB)) throw Error("give both --a and --b: a file, or numbers such as \"1 2; 3 4\"");
  GivenOperands given;
  std::map<Operand, OperandSource> sources;
  for (const auto& [operand, spec] : specs) {
    if (!spec) continue;
    given[operand] =
        read_tensor_or_text(*spec, flag_of(operand), {.expected = expected_format(request, operand, specs)});
    sources[operand] = source_of(flag_of(operand), *spec, given[operand]);
  }
  given.source_of = [sources](Operand operand, const Format* /*own*/) { return sources.at(operand); };
  return given;
}

PackedMatrices pack_operands(const ConvertedOperands& operands, const OperandSpecs& specs) try {
  return pack_matrices(operands.operation, operands, terminal_front());
} catch (const Error& error) {
  throw with_operand_files(error, specs);
}

void check_operands(const GemmProblem& problem, const OperandSpecs& specs) try {
  if (problem.batches() == 0) return;
  const GemmOperands x = problem.operands(0);
  if (x.a.cols != x.b.rows && !x.index.present() && (x.a.cols == x.b.cols || x.a.rows == x.b.rows)) {
    const bool is_b = x.a.cols == x.b.cols;
    throw Error(fmt::format("A is {}x{} and B is {}x{}, so their K differ; they would fit {} --transpose-{}", x.a.rows,
                            x.a.cols, x.b.rows, x.b.cols,
                            (is_b ? problem.transpose_b : problem.transpose_a) ? "without" : "with", is_b ? 'b' : 'a'));
  }
  check_gemm_operands(problem.datapath.operation, x, problem.options);
} catch (const Error& error) {
  throw with_operand_files(error, specs);
}

GemmProblem read_problem(const GemmRequest& request, const OperandSpecs& specs) {
  GemmProblem problem = pose_gemm(request, read_operands(request, specs), terminal_front());
  check_operands(problem, specs);
  return problem;
}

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
  if (specs.at(kZeroB)) throw Error("no instruction takes zero points, so --zero-b has no registers");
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
