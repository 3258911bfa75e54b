#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/input/registers.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/run_views.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

RunOutcome run_operands(const Arguments& arguments) {
  const Operation named = operation_from(arguments);
  if (!arguments.has("--a") || !arguments.has("--b")) {
    throw Error("give --a and --b: a file, numbers such as \"1 2; 3 4\", or one number for every element");
  }

  if (arguments.has("--registers")) {
    const Operation operation = with_format_options(arguments, named);
    return {operation, execute(datapath_from(arguments, operation), load_registers(arguments, operation))};
  }
  const LoadedOperands loaded = load_operands(arguments, named);
  const PackedMatrices packed = pack_operands(arguments, loaded);
  return {.operation = loaded.operation,
          .result = execute(datapath_from(arguments, loaded.operation), packed.operands),
          .rows = packed.rows,
          .cols = packed.cols};
}

RunOutcome run_assembly(const Arguments& arguments) {
  arguments.refuse_all_but(
      {"--asm", "--dump", "--target", "--wave", "--mode", "--arithmetic", "--view", "--hex", "--format", "--output"},
      "--asm");
  auto [line, registers] = load_assembly(arguments);
  return {.operation = line.operation,
          .result = execute(datapath_from(arguments, line.operation), line.operands, registers),
          .first_register = *line.operands[Operand::kD].registers};
}

Exit run_cases(const Arguments& arguments) {
  if (arguments.text("--format") == "text") throw Error("--format text cannot be used with --cases, which prints JSON");
  arguments.refuse_all_but({"--cases", "--arithmetic", "--format"},
                           "--cases: each case names its own instruction and operands");
  CaseRunner runner(arithmetic_from(arguments));
  LineReader lines(arguments.text("--cases"), kMaxCaseBytes);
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

Exit run(const Arguments& arguments) {
  if (arguments.has("--cases")) return run_cases(arguments);
  report_outcome(arguments, gives_assembly(arguments) ? run_assembly(arguments) : run_operands(arguments));
  return Exit::kSuccess;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run one instruction on matrices, registers or a debugger's dump",
      .description =
          "Computes D = A x B + C with one instruction. One number fills an operand, and smaller matrices "
          "are padded with zeros. See docs/run.md.",
      .options = join_options({
          {instruction_option(/*required=*/false), target_option(), wave_option(), modifiers_option(), mode_option(),
           arithmetic_option()},
          operand_options(),
          operand_format_options(),
          wave_input_options(),
          {{.name = "--cases",
            .value = "FILE",
            .file = FileUse::kRead,
            .help = "Print each case of a case file again, with its d computed. - is standard input."}},
          run_output_options(),
      }),
      .examples = {{"Multiply two small matrices",
                    R"(run -t gfx942 v_mfma_f32_16x16x16_f16 --a "1 2; 3 4" --b "5 6; 7 8")"},
                   {"See which bits each lane gets",
                    "run -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --view lanes --hex"},
                   {"Replay a line of disassembly on registers from rocgdb",
                    R"(run -t gfx942 --asm "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0" --dump wave.txt)"},
                   {"Compute the result of every case in a file", "run --cases cases.jsonl"}},
      .run = run,
  };
}

}  // namespace wavemma
