#include "wavemma/validation/device/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/validation/device/element_wave.h"
#include "wavemma/validation/device/probe.h"

namespace wavemma {
namespace {

using enum Operand;

WaveOperands wave_of(const Case& given) {
  const auto* element = std::get_if<ElementCase>(&given.data);
  return as_probe_operands(given.operation, element != nullptr ? embed_element(given.operation, element->operands)
                                                               : std::get<RegistersCase>(given.data).operands);
}

/// An element of an input that is not neutral.
struct Input {
  Operand operand;
  Element element;
  Code code = 0;
};

std::vector<Input> inputs_of(const Operation& operation, const WaveOperands& wave) {
  std::vector<Input> inputs;
  for (const Operand operand : kAllOperands) {
    if (operand == kD || !wave[operand].present()) continue;
    const Layout layout = storage_layout_of(operation, operand);
    for (const Element& element : layout.elements()) {
      const std::optional<Slot> slot = layout.slot_of(element);
      if (!slot) continue;
      const Code code = wave[operand].read(*slot, layout.width);
      if (code != neutral_code(operation, operand, element)) inputs.push_back({operand, element, code});
    }
  }
  return inputs;
}

/// Searches among waves that give one mismatch.
class Shrinker {
 public:
  Shrinker(const ProbeRunner& run_probe, CaseRunner& model, const Case& captured)
      : run_probe_(run_probe), model_(model), operation_(captured.operation), best_(captured) {
    best_.id += "-shrunk";
  }

  std::optional<Case> run() {
    const Mismatch first = verify_case(model_, best_).mismatches.at(0);
    place_ = first.slot.value_or(storage_layout_of(operation_, kD).slot_of({}).value());
    if (!adopt(wave_of(best_))) return std::nullopt;
    drop_unused_bits();
    drop_inputs();
    if (first.element) adopt(ElementCase{.operands = extract_element(operation_, wave_of(best_), *first.element)});
    return best_;
  }

 private:
  /// Captures the data, and keeps it if the mismatch is still there.
  bool adopt(std::variant<ElementCase, RegistersCase> data) {
    Case trial = capture(run_probe_, {{.id = best_.id, .operation = operation_, .data = std::move(data)}}).front();
    const auto is_ours = [&](const Mismatch& mismatch) { return !mismatch.slot || mismatch.slot == place_; };
    if (std::ranges::none_of(verify_case(model_, trial).mismatches, is_ours)) return false;
    best_ = std::move(trial);
    return true;
  }
  bool adopt(WaveOperands wave) { return adopt(RegistersCase{.operands = std::move(wave)}); }

  void drop_unused_bits() {
    for (const Operand operand : kAllOperands) {
      WaveOperands wave = wave_of(best_);
      if (!wave[operand].present()) continue;
      wave[operand] =
          operand == kD ? Registers() : pack(operation_, operand, unpack(operation_, operand, wave[operand]));
      adopt(std::move(wave));
    }
  }

  /// Tries to do without runs of inputs, ever shorter, until no single one can go.
  void drop_inputs() {
    std::vector<Input> inputs = inputs_of(operation_, wave_of(best_));
    for (std::size_t run = inputs.size(); run > 0;) {
      const std::size_t before = inputs.size();
      for (std::size_t first = 0; first < inputs.size();) {
        const std::span<const Input> dropped = std::span(inputs).subspan(first, std::min(run, inputs.size() - first));
        if (adopt(without(dropped))) {
          inputs.erase(inputs.begin() + first, inputs.begin() + first + dropped.size());
        } else {
          first += run;
        }
      }
      if (run > 1 || inputs.size() == before) run /= 2;
    }
  }

  WaveOperands without(std::span<const Input> dropped) {
    WaveOperands wave = wave_of(best_);
    const auto write = [&](Operand operand, const Element& element) {
      const Layout layout = storage_layout_of(operation_, operand);
      for (const Slot slot : layout.slots_of(element))
        wave[operand].write(slot, layout.width, neutral_code(operation_, operand, element));
    };
    for (const Input& input : dropped) {
      write(input.operand, input.element);
      // A group's two positions go together, so that they keep ascending.
      if (input.operand == kIndex) write(kIndex, {input.element.block, input.element.row, input.element.col ^ 1});
    }
    return wave;
  }

  const ProbeRunner& run_probe_;
  CaseRunner& model_;
  Operation operation_;
  Case best_;
  Slot place_;
};

}  // namespace

ProbeRunner probe_runner(Launcher launcher) {
  return [launcher = std::move(launcher)](const Operation& operation, std::span<const WaveOperands> waves) {
    const int lanes = operation.instruction->wave;
    const std::vector<std::uint32_t> in = probe_input(operation, waves);
    std::vector<std::uint32_t> out(waves.size() * lanes * operation.register_count(kD));
    std::ranges::fill(std::as_writable_bytes(std::span(out)), kUnwrittenByte);
    launcher(probe_name(operation), {std::ssize(waves)}, {lanes}, {input_buffer(in), output_buffer(out)});
    return probe_results(operation, out);
  };
}

std::vector<Case> capture(const ProbeRunner& run_probe, std::vector<Case> cases) {
  if (cases.empty()) return cases;
  const Operation& operation = cases.front().operation;
  std::vector<WaveOperands> waves(cases.size());
  std::ranges::transform(cases, waves.begin(), wave_of);
  std::vector<Registers> results = run_probe(operation, waves);
  const Layout d = layout_of(operation, kD);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].source.clear();
    cases[i].evidence.reset();
    if (auto* element = std::get_if<ElementCase>(&cases[i].data)) {
      element->d = results.at(i).read(d.slot_of({}).value(), d.width);
    } else {
      cases[i].data = RegistersCase{.operands = std::move(waves[i]), .d = std::move(results.at(i))};
    }
  }
  return cases;
}

std::optional<Case> shrink(const ProbeRunner& run_probe, CaseRunner& model, const Case& captured) {
  return Shrinker(run_probe, model, captured).run();
}

std::vector<std::string> describe_inputs(const Case& shrunk) {
  const Operation& operation = shrunk.operation;
  std::vector<std::string> lines;
  for (const auto& [operand, element, code] : inputs_of(operation, wave_of(shrunk))) {
    const Format& format = operation.format(operand);
    lines.push_back(fmt::format("{}[{}][{}]{} = {} ({})", name_of(operand), element.row, element.col,
                                element.block > 0 ? fmt::format(" of block {}", element.block) : "",
                                to_hex(format, code), to_decimal(format, code)));
  }
  return lines;
}

}  // namespace wavemma
