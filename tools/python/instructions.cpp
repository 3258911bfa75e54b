// The catalogue, layouts, and one instruction.
#include "bindings.h"
#include "wavemma/io/catalog_json.h"
#include "wavemma/io/operands/executions.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/isa/lookup/search.h"
#include "wavemma/isa/lookup/usual.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/layouts/formulas.h"
#include "wavemma/render/layout_export.h"
#include "wavemma/render/layout_svg.h"
#include "wavemma/render/layout_text.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

using Text = std::optional<std::string>;

template <class Items, class ToJson>
std::string array_text(const Items& items, ToJson to_json) {
  Json array = Json::array();
  for (const auto& item : items) array.push(to_json(item));
  return array.text();
}

std::string list_instructions(Text target, std::optional<int> wave, Text type, Text shape, Text kind) {
  return array_text(find_instructions({std::move(target), wave, std::move(type), std::move(shape), std::move(kind)}),
                    [](const Instruction* row) { return summary_json(make_operation(*row)); });
}

std::string usual_mnemonic(std::string_view target, std::string a, std::string b, bool sparse, int scale_block,
                           std::optional<int> wave) {
  return usual_instruction(find_target(target),
                           {std::move(a), std::move(b), sparse, scale_block, chosen_wave(target, wave)})
      .mnemonic;
}

/// blocks x rows x cols x copies x (lane, register, bit), with -1 for an element that is in no register.
ReturnedCodes slots(Request& request, std::string_view operand) {
  const Layout layout = layout_of(requested_operation(request), find_operand(operand));
  Tensor table{.format = &kI32, .shape = {layout.blocks(), layout.rows(), layout.cols(), layout.copies(), 3}};
  table.bytes = Bytes(tensor_bytes(kI32, table.shape, operand));
  Index entry = 0;
  for (const Element& element : layout.elements()) {
    std::vector<Slot> copies = layout.slots_of(element);
    copies.resize(layout.copies(), {-1, -1, -1});
    for (const Slot& slot : copies) {
      for (const int number : {slot.lane, slot.reg, slot.bit}) table.set(entry++, number);
    }
  }
  return to_codes(std::move(table));
}

std::vector<std::tuple<int, int, int>> elements_at(Request& request, std::string_view operand, int lane, int reg,
                                                   int bit) {
  std::vector<std::tuple<int, int, int>> found;
  for (const Element& element :
       layout_of(requested_operation(request), find_operand(operand)).elements_at({lane, reg, bit})) {
    found.emplace_back(element.block, element.row, element.col);
  }
  return found;
}

std::vector<std::string> formulas(Request& request, std::string_view name, bool inverse) {
  const Operand operand = find_operand(name);
  const Operation operation = requested_operation(request);
  const auto direction = inverse ? element_formulas : position_formulas;
  return to_lines(direction(layout_of(operation, operand), index_names(*operation.instruction, operand)));
}

std::string export_text(Request& request, std::string_view operand, std::string_view form) {
  LayoutExport exported = export_layout(requested_operation(request), find_operand(operand), find_layout_form(form));
  if (!exported.obstacle.empty()) throw Error(exported.obstacle);
  return std::move(exported.text);
}

ReturnedCodes pack_matrix(Request& request, std::string_view name, const GivenCodes& matrix) {
  const Operand operand = find_operand(name);
  const ConvertedOperands operands = convert_operands(request, to_operands({{name, matrix}}), request.front());
  return to_codes(to_tensor(pack_tensor(operands.operation, operand, operands[operand])));
}

ReturnedCodes unpack_registers(Request& request, std::string_view name, const GivenCodes& words) {
  const Operand operand = find_operand(name);
  const Operation operation = requested_operation(request);
  const Registers registers = to_registers(operation, operand, to_tensor(words));
  return to_codes(unpack_tensor(operation, operand, registers));
}

using RunExecutions = Tensor (*)(WaveExecutor&, const Operation&, const OperandTensors&, const Front&);

ReturnedCodes run_executions(Request& request, const Operation& operation, const OperandTensors& operands,
                             RunExecutions run) {
  Tensor d;
  run_interruptibly([&](const Progress& progress) {
    thread_local CaseRunner prepared;
    // A model's file may change between calls.
    std::optional<WaveExecutor> with_model;
    if (request.arithmetic) with_model.emplace(requested_datapath(request, operation));
    d = run(with_model ? *with_model : prepared.executor_for(operation), operation, operands, request.front(progress));
  });
  return to_codes(std::move(d));
}

ReturnedCodes run_matrices(Request& request, const GivenArrays& given) {
  const ConvertedOperands matrices = convert_operands(request, to_operands(given), request.front());
  return run_executions(request, matrices.operation, matrices, run_on_matrices);
}

ReturnedCodes run_registers(Request& request, const GivenArrays& given) {
  return run_executions(request, requested_operation(request), to_operands(given), run_on_registers);
}

}  // namespace

std::string instruction_text(const Operation& operation) {
  return summary_json(operation).set("modifiers", to_string(operation.modifiers)).text();
}

void bind_instructions(nb::module_& core) {
  core.def("targets", [] { return array_text(all_targets(), target_json); });
  core.def("models", [] { return array_text(arithmetic_models(), model_json); });
  core.def("instructions", list_instructions);
  core.def("usual_mnemonic", usual_mnemonic);
  core.def("instruction", [](Request& request) { return instruction_text(requested_operation(request)); });
  core.def("details", [](Request& request) { return details_json(requested_operation(request)).text(); });
  core.def("target_name", [](std::string_view name) { return find_target(name).name; });
  core.def("operand_name", [](std::string_view name) { return name_of(find_operand(name)); });
  core.def("slots", slots);
  core.def("elements_at", elements_at);
  core.def("layout_svg", [](Request& request, std::string_view operand) {
    return layout_svg(requested_operation(request), find_operand(operand));
  });
  core.def("layout_text", [](Request& request, std::string_view operand) {
    return layout_text(requested_operation(request), {{find_operand(operand)}});
  });
  core.def("formulas", formulas);
  core.def("export_layout", export_text);
  core.def("pack", pack_matrix);
  core.def("unpack", unpack_registers);
  core.def("run", run_matrices);
  core.def("run_registers", run_registers);
}

}  // namespace wavemma
