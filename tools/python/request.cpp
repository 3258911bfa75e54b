#include <fmt/core.h>

#include "bindings.h"
#include "wavemma/io/arithmetic_file.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// A keyword can name only a format that the operand has, and C has no keyword.
OperandSource array_source(Operand operand, const Format* own = nullptr) {
  const std::string name(name_of(operand));
  return {name, [=](const Format& format) {
            if (is_accumulator(operand) || (own != nullptr && *own != format)) {
              return fmt::format(R"(pass wavemma.decode({}, "{}"))", name, format.name);
            }
            return fmt::format(R"(add {}_format="{}")", name, format.name);
          }};
}

/// Unsigned integers that no instruction reads may be raw codes.
const Instruction& usual_for(const Request& request, const OperandTensors& operands) {
  const Target& target = find_target(request.target);
  const WantedTypes stated{.a = request.a_format.value_or(""),
                           .b = request.b_format.value_or(""),
                           .wave = chosen_wave(request.target, request.wave)};
  const WantedTypes types = types_of(operands, stated, request.swap_operands);
  try {
    return usual_instruction(target, types);
  } catch (const Error& error) {
    for (const auto& [operand, name] : {std::pair{Operand::kA, stated.a}, {Operand::kB, stated.b}}) {
      if (!name.empty() || !holds_codes(operands[operand])) continue;
      throw Error(fmt::format("{}. {}", error.what(), unnamed_codes_text(operands[operand], array_source(operand))));
    }
    throw;
  }
}

}  // namespace

Front Request::front(const Progress& progress) {
  return {.on_note = [this](std::string_view note) { notes.emplace_back(note); }, .progress = progress};
}

GemmOptions Request::options() { return to_gemm_options(*this, front()); }

OperandFormats Request::formats() {
  using enum Operand;
  if (!instruction) throw Error("name an instruction; wavemma.instructions(target) lists them");
  OperandFormats chosen(
      find_operation(find_target(target).name, *instruction, {chosen_wave(target, wave), modifiers, parse_mode(mode)}),
      options());
  for (const auto& [operand, name] :
       {std::pair{kA, a_format}, {kB, b_format}, {kScaleA, scale_a_format}, {kScaleB, scale_b_format}}) {
    if (name) chosen.choose(operand, *name);
  }
  return chosen;
}

Datapath Request::datapath(const Operation& operation) const {
  return arithmetic ? Datapath(operation, load_arithmetic(*arithmetic)) : Datapath(operation);
}

Operation Request::convert(OperandTensors& operands, const Progress& progress) {
  OperandFormats chosen = formats();
  for (const Operand operand : kAllOperands) {
    if (!operands.has(operand)) continue;
    Tensor& tensor = operands[operand];
    const OperandSource source = array_source(operand, &chosen.format(operand));
    tensor = convert_operand(std::move(tensor), operand, chosen, source, front(progress), threads);
  }
  return chosen.operation();
}

GemmProblem Request::problem(OperandTensors operands, const Progress& progress) {
  if (!operands.has(Operand::kC)) check_without_c(*this, front());
  if (!instruction) {
    const Instruction& usual = usual_for(*this, operands);
    instruction = usual.mnemonic;
    if (!infers_instruction) {
      notes.push_back(
          fmt::format("using {}, the usual instruction of {} for these types; instruction= names your kernel's",
                      usual.mnemonic, usual.target->name));
    }
  }
  const Operation chosen = convert(operands, progress);
  return {datapath(chosen), options(), std::move(operands)};
}

void with_problem(Request& request, const GivenOperands& given, const std::function<void(GemmProblem&)>& work) {
  OperandTensors operands = to_tensors(given);
  run_interruptibly([&](const Progress& progress) {
    GemmProblem problem = request.problem(std::move(operands), progress);
    problem.options.progress = progress;
    work(problem);
  });
}

void bind_request(nb::module_& core) {
  nb::class_<Request>(core, "Request")
      .def(nb::init<>())
      .def_rw("target", &Request::target)
      .def_rw("instruction", &Request::instruction)
      .def_rw("wave", &Request::wave)
      .def_rw("modifiers", &Request::modifiers)
      .def_rw("mode", &Request::mode)
      .def_rw("arithmetic", &Request::arithmetic)
      .def_rw("a_format", &Request::a_format)
      .def_rw("b_format", &Request::b_format)
      .def_rw("scale_a_format", &Request::scale_a_format)
      .def_rw("scale_b_format", &Request::scale_b_format)
      .def_rw("k_order", &Request::k_order)
      .def_rw("swap_operands", &Request::swap_operands)
      .def_rw("split_k", &Request::split_k)
      .def_rw("split_tile", &Request::split_tile)
      .def_rw("reduction", &Request::reduction)
      .def_rw("collapse", &Request::collapse)
      .def_rw("c_entry", &Request::c_entry)
      .def_rw("alpha", &Request::alpha)
      .def_rw("beta", &Request::beta)
      .def_rw("unfused", &Request::unfused)
      .def_rw("out_format", &Request::out_format)
      .def_rw("rounding", &Request::rounding)
      .def_rw("overflow", &Request::overflow)
      .def_rw("threads", &Request::threads)
      .def_ro("notes", &Request::notes);
}

}  // namespace wavemma
