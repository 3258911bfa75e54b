#include "wavemma/validation/cases.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr std::size_t kMaxExecutors = 64;

bool agree(const Format& format, Code expected, Code computed, const Evidence& evidence) {
  if (expected == computed) return true;
  return evidence.arithmetic != Grade::kMeasured && decode(format, expected).is_nan() &&
         decode(format, computed).is_nan();
}

void compare(const Operation& op, const ElementCase& recorded, const ElementCase& computed, Verdict& verdict) {
  if (!recorded.d) return;
  verdict.compared = 1;
  if (agree(*op.instruction->d, *recorded.d, *computed.d, verdict.evidence)) return;
  verdict.mismatches.push_back({.element = Element{}, .expected = *recorded.d, .computed = *computed.d});
}

void compare(const Operation& op, const RegistersCase& recorded, const RegistersCase& computed, Verdict& verdict) {
  if (!recorded.d.present()) return;
  check_registers(op, Operand::kD, recorded.d);
  // What was not recorded is taken to agree. One word of an f64 is then still judged as part of a number.
  Registers expected = computed.d;
  Registers recorded_bits = Registers::zeros(expected.count(), expected.lanes);
  for (std::size_t word = 0; word < expected.words.size(); ++word) {
    if (!recorded.recorded.empty() && !recorded.recorded.at(word)) continue;
    expected.words[word] = recorded.d.words[word];
    recorded_bits.words[word] = ~0U;
  }

  const Layout layout = layout_of(op, Operand::kD);
  Registers stray_bits = expected;
  for (const Element& element : layout.elements()) {
    const Slot slot = layout.slot_of(element).value();
    if (recorded_bits.read(slot, layout.width) == 0) continue;
    ++verdict.compared;
    const Mismatch codes{element, slot, expected.read(slot, layout.width), computed.d.read(slot, layout.width)};
    if (!agree(*op.instruction->d, codes.expected, codes.computed, verdict.evidence))
      verdict.mismatches.push_back(codes);
    stray_bits.write(slot, layout.width, codes.computed);
  }
  for (int reg = 0; reg < expected.count(); ++reg) {
    for (int lane = 0; lane < expected.lanes; ++lane) {
      if (stray_bits.at(reg, lane) == computed.d.at(reg, lane)) continue;
      verdict.mismatches.push_back({std::nullopt, Slot{lane, reg}, expected.at(reg, lane), computed.d.at(reg, lane)});
    }
  }
}

}  // namespace

std::string operation_key(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  return fmt::format("{} {} {} {}", i.target->name, i.wave, to_string(operation), to_string(operation.mode));
}

Datapath CaseRunner::datapath_of(const Operation& operation) const {
  return model_ == nullptr ? Datapath(operation) : Datapath(operation, *model_);
}

WaveExecutor& CaseRunner::executor_for(const Operation& operation) {
  // An executor hands its operation's notes on, so they are part of the key.
  std::string key = operation_key(operation);
  for (const std::string& note : operation.evidence.notes) key += note;
  if (const auto known = executors_.find(key); known != executors_.end()) return known->second;
  if (executors_.size() == kMaxExecutors) executors_.clear();
  return executors_.try_emplace(std::move(key), datapath_of(operation)).first->second;
}

Case CaseRunner::run(Case inputs) {
  if (auto* element = std::get_if<ElementCase>(&inputs.data)) {
    ElementResult result = compute_element(datapath_of(inputs.operation), element->operands);
    element->d = result.d;
    inputs.evidence = std::move(result.evidence);
  } else {
    auto& wave = std::get<RegistersCase>(inputs.data);
    WaveResult result = executor_for(inputs.operation).run(wave.operands);
    wave.d = std::move(result.d);
    wave.recorded.clear();
    inputs.evidence = std::move(result.evidence);
  }
  return inputs;
}

Verdict verify_case(CaseRunner& runner, const Case& recorded) {
  const Case computed = runner.run(recorded);
  Verdict verdict{.evidence = computed.evidence.value()};
  std::visit(
      [&]<class Data>(const Data& data) { compare(recorded.operation, data, std::get<Data>(computed.data), verdict); },
      recorded.data);
  if (verdict.compared == 0) throw Error("the case records no d to compare with; 'run --cases' computes one");
  return verdict;
}

std::string describe(const Instruction& instruction, const Mismatch& mismatch, std::string_view expected,
                     std::string_view computed) {
  const std::string where =
      mismatch.slot ? fmt::format(" (lane {}, register {})", mismatch.slot->lane, mismatch.slot->reg) : "";
  if (!mismatch.element) {
    return fmt::format("destination bits outside D{}: {} the word {:08x}, {} {:08x}", where, expected,
                       mismatch.expected, computed, mismatch.computed);
  }
  const Format& format = *instruction.d;
  const auto code = [&](Code bits) { return fmt::format("{} ({})", to_hex(format, bits), to_decimal(format, bits)); };
  const std::string block = instruction.blocks > 1 ? fmt::format(" of block {}", mismatch.element->block) : "";
  return fmt::format("D[{}][{}]{}{}: {} {}, {} {}", mismatch.element->row, mismatch.element->col, block, where,
                     expected, code(mismatch.expected), computed, code(mismatch.computed));
}

}  // namespace wavemma
