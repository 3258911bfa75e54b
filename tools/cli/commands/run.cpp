#include <fmt/core.h>

#include "tools/cli/input/registers.h"
#include "tools/cli/output/run_views.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

struct RunArgs {
  GemmRequest request;
  OperandSpecs operands;
  RegisterArgs registers;
  std::optional<std::string> cases;
  RunOutput output;
};

RunOutcome run_registers(const RunArgs& args) {
  const Datapath datapath = requested_datapath(args.request);
  return {datapath.operation, execute(datapath, read_registers(datapath.operation, args.operands))};
}

RunOutcome run_matrices(const RunArgs& args) {
  const ConvertedOperands operands =
      convert_operands(args.request, read_operands(args.request, args.operands), terminal_front());
  const PackedMatrices packed = pack_operands(operands, args.operands);
  return {.operation = operands.operation,
          .result = execute(requested_datapath(args.request, operands.operation), packed.operands),
          .rows = packed.rows,
          .cols = packed.cols};
}

RunOutcome run_assembly(const RunArgs& args) {
  auto [line, registers] = load_assembly(args.request, args.registers);
  return {.operation = line.operation,
          .result = execute(requested_datapath(args.request, line.operation), line.operands, registers),
          .first_register = *line.operands[Operand::kD].registers};
}

Exit run_cases(const RunArgs& args) {
  if (args.output.format == OutputFormat::kText)
    throw Error("--format text cannot be used with --cases, which prints JSON");
  const std::optional<Arithmetic> model = requested_arithmetic(args.request);
  CaseRunner runner(pointer_to(model));
  LineReader lines(*args.cases, kMaxCaseBytes);
  EvidenceNotes notes;
  Exit status = Exit::kSuccess;
  while (const std::optional<Line> line = lines.next()) {
    Json id;
    try {
      const CaseLine text(line->text);
      id = text.id();
      const Case computed = runner.run(text.parse_inputs());
      notes.print(*computed.evidence);
      fmt::print("{}\n", text.with_result(computed));
    } catch (const Error& error) {
      const std::string message = fmt::format("line {}: {}", line->number, error.what());
      print_json(Json::object({{"id", id}, {"line", line->number}, {"error", message}}));
      print_error(fmt::format("{}: {}", lines.name(), message));
      status = Exit::kBadInput;
    }
    // Whoever writes the cases may be waiting for this answer.
    flush_output();
  }
  return status;
}

Exit run_run(const RunArgs& args) {
  if (args.cases) return run_cases(args);
  if (!args.registers.assembly && !args.request.instruction)
    throw Error("name an instruction; 'wavemma list -t TARGET' lists them");
  const auto run = args.registers.assembly ? run_assembly : args.registers.as_registers ? run_registers : run_matrices;
  report_outcome(args.output, run(args));
  return Exit::kSuccess;
}

}  // namespace

void declare_run(CommandLine& line) {
  line.describe("Run one instruction on matrices, registers or a debugger's dump",
                "Computes D = A x B + C with one instruction. One number fills an operand, and smaller matrices "
                "are padded with zeros. See docs/run.md.");
  line.example("Multiply two small matrices", R"(run -t gfx942 v_mfma_f32_16x16x16_f16 --a "1 2; 3 4" --b "5 6; 7 8")");
  line.example("See which bits each lane gets",
               "run -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --view lanes --hex");
  line.example("Replay a line of disassembly on registers from rocgdb",
               R"(run -t gfx942 --asm "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0" --dump wave.txt)");
  line.example("Compute the result of every case in a file", "run --cases cases.jsonl");

  RunArgs& args = line.runs(run_run);
  add_datapath(line, args.request);
  add_registers(line, args.registers, add_operands(line, args.operands));
  const Options cases = line.add("--cases FILE", args.cases,
                                 "Print each case of a case file again, with its d computed. - is standard input.");

  line.section("Result");
  line.add("--view matrix|lanes|registers", args.output.view,
           "D as a matrix (the default), as a row of values per lane, or as a row of words per register.");
  line.add("--hex", args.output.hex, "Bits instead of decimal values.");
  add_format(line, args.output.format);
  line.add("-o,--output TENSOR", args.output.file, "Save that view instead of printing it: d.npy.")
      .file(FileUse::kWriteTensor);
  cases.file(FileUse::kRead).excludes(line.all() - line.named({"--arithmetic", "--format"}));
}

}  // namespace wavemma
