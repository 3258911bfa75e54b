#include <fmt/format.h>

#include <set>

#include "tools/cli/input/operands.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

enum class RunView { kMatrix, kLanes, kRegisters };

struct RunOutput {
  RunView view = RunView::kMatrix;
  bool hex = false;
  std::optional<OutputFormat> format;
  std::optional<std::string> file;  ///< Takes the view, in place of standard output.
};

struct RunOutcome {
  Operation operation;
  WaveResult result;
  RegisterRange first_register;  ///< Of D.
  /// The part of each block that the matrix view has; all of it if absent.
  std::optional<Index> rows;
  std::optional<Index> cols;
};

struct RunArgs {
  GemmRequest request;
  OperandSpecs operands;
  RegisterArgs registers;
  std::optional<std::string> cases;
  RunOutput output;
};

/// A register, counted from D's first, and a bit in it.
using RegisterBit = std::pair<int, int>;

RegisterRange destination_of(const RunOutcome& outcome) {
  return {outcome.first_register.kind, outcome.first_register.first, outcome.result.d.count()};
}

/// Where a lane holds elements of D.
std::set<RegisterBit> places_of(const Operation& operation) {
  const Layout layout = layout_of(operation, Operand::kD);
  std::set<RegisterBit> places;
  for (const Element& element : layout.elements()) {
    const Slot slot = *layout.slot_of(element);
    places.emplace(slot.reg, slot.bit);
  }
  return places;
}

Tensor lanes_view(const RunOutcome& outcome) {
  const Registers& d = outcome.result.d;
  const Format& format = outcome.operation.format(Operand::kD);
  const std::set<RegisterBit> places = places_of(outcome.operation);
  Matrix matrix(format, d.lanes, std::ssize(places));
  for (int lane = 0; lane < d.lanes; ++lane) {
    Index col = 0;
    for (const auto& [reg, bit] : places) matrix.set(lane, col++, d.read({lane, reg, bit}, format.width()));
  }
  return to_tensor(std::move(matrix));
}

Json json_of(const MatrixView& matrix, bool hex) {
  const Format& format = *matrix.format;
  Json rows = Json::array();
  for (Index row = 0; row < matrix.rows; ++row) {
    Json entries = Json::array();
    for (Index col = 0; col < matrix.cols; ++col) {
      const Code code = matrix.at(row, col);
      const std::string text = hex ? to_hex(format, code) : to_decimal(format, code);
      const bool is_number = !hex && decode(format, code).is_finite();
      // JSON reads -0 as an integer, which has no sign.
      entries.push(is_number ? Json::parse(text == "-0" ? "-0.0" : text) : Json(text));
    }
    rows.push(entries);
  }
  return rows;
}

Json json_of(const RunOutcome& outcome, std::string_view view, const Tensor& tensor, bool hex) {
  const Operation& operation = outcome.operation;
  Json blocks = Json::array();
  for (Index block = 0; block < tensor.batches(); ++block) blocks.push(json_of(tensor.matrix(block), hex));
  Json object = naming_json(operation).set("view", view).set("format", operation.format(Operand::kD).name);
  object.set("d", tensor.batches() == 1 ? json_of(tensor.matrix(), hex) : blocks);
  set_evidence(object, outcome.result.evidence);
  return object;
}

Rows cells_of(const MatrixView& matrix, bool hex) {
  Rows rows(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index col = 0; col < matrix.cols; ++col) {
      const Code code = matrix.at(row, col);
      rows[row].push_back(hex ? "0x" + to_hex(*matrix.format, code) : to_decimal(*matrix.format, code));
    }
  }
  return rows;
}

void print_blocks(const Tensor& tensor, bool hex) {
  for (Index block = 0; block < tensor.batches(); ++block) {
    if (tensor.batches() > 1) fmt::print("# block {}\n", block);
    print_table(cells_of(tensor.matrix(block), hex), Align::kRight);
  }
}

void print_lanes(const RunOutcome& outcome, const Tensor& tensor, bool hex) {
  const int width = tensor.format->width();
  std::vector<std::string> heading{"lane"};
  for (const auto& [reg, bit] : places_of(outcome.operation)) {
    RegisterRange range = destination_of(outcome)[reg];
    range.count = (width + 31) / 32;
    heading.push_back(to_string(range) + (width >= 32 ? "" : bit == 0 ? ".l" : ".h"));
  }
  Rows rows = cells_of(tensor.matrix(), hex);
  for (std::size_t lane = 0; lane < rows.size(); ++lane) rows[lane].insert(rows[lane].begin(), std::to_string(lane));
  rows.insert(rows.begin(), heading);
  print_table(rows, Align::kRight);
}

/// Prints or saves D, with the notes on its evidence.
void report_outcome(const RunOutput& output, const RunOutcome& outcome) {
  using enum RunView;
  const RunView view = output.view;
  const bool hex = output.hex || view == kRegisters;
  const bool json = output.format == OutputFormat::kJson;
  const Tensor tensor =
      view == kMatrix  ? unpack_tensor(outcome.operation, Operand::kD, outcome.result.d, outcome.rows, outcome.cols)
      : view == kLanes ? lanes_view(outcome)
                       : to_tensor(outcome.result.d);
  if (output.file) {
    if (json && is_standard_output(*output.file)) throw Error("--format json cannot be used with D on standard output");
    save_tensors(
        {{*output.file, hex ? Tensor{&code_format(*tensor.format), tensor.shape, tensor.bytes, true} : tensor}});
  }
  print_evidence_notes(outcome.result.evidence);
  const std::string_view name = view == kMatrix ? "matrix" : view == kLanes ? "lanes" : "registers";
  if (json) return print_json(json_of(outcome, name, tensor, hex));
  if (output.file) return;
  if (view == kMatrix) return print_blocks(tensor, hex);
  if (view == kLanes) return print_lanes(outcome, tensor, hex);
  fmt::print("{}", register_dump_text(destination_of(outcome), outcome.result.d));
}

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
