#include "tools/cli/output/run_views.h"

#include <fmt/format.h>

#include <set>

#include "tools/cli/output/saving.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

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
  Json object = Json::object({{"target", operation.instruction->target->name},
                              {"instruction", operation.instruction->mnemonic},
                              {"wave", operation.instruction->wave},
                              {"modifiers", to_string(operation.modifiers)},
                              {"view", view},
                              {"format", operation.format(Operand::kD).name},
                              {"d", tensor.batches() == 1 ? json_of(tensor.matrix(), hex) : blocks}});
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

}  // namespace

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

}  // namespace wavemma
