// Finds the entries behind one output of one instruction, and takes them through the recorder.

#include "wavemma/validation/explain/explain.h"

#include <fmt/core.h>

#include <array>

#include "wavemma/support/error.h"
#include "wavemma/validation/cases.h"
#include "wavemma/validation/explain/recorder.h"
#include "wavemma/validation/explain/slot_finder.h"

namespace wavemma {
namespace {

using enum Operand;

Explanation explain_instruction(const Datapath& datapath, const Evidence& evidence, const EntryReader& read) {
  StepRecorder recorder;
  RunningSum sum = RunningSum::of(read(kC, 0));
  if (datapath.operation.instruction->is_virtual()) {
    const std::vector<Chain> chains = chains_of(datapath.operation);
    sum = recorder.run_chain(datapath, chains.front(), read, sum);
    if (chains.size() == 2)
      sum = recorder.add(sum, recorder.run_chain(datapath, chains.back(), read, RunningSum::zero(*sum.format)));
  } else {
    sum = recorder.run_instruction(datapath, read, sum);
  }
  Explanation explanation{.datapath = datapath, .evidence = evidence, .d = read(kD, 0)};
  recorder.finish(explanation);
  return explanation;
}

/// The first element that is not as the case records it; else D[0][0].
Element telling_element(const Datapath& datapath, const Case& given, const RegistersCase& wave) {
  if (!wave.d.present()) return {};
  CaseRunner runner(&datapath.arithmetic);
  for (const Mismatch& mismatch : verify_case(runner, given).mismatches) {
    if (mismatch.element) return *mismatch.element;
  }
  return {};
}

std::optional<Code> recorded_code(const RegistersCase& wave, Slot slot, int width) {
  if (!wave.d.present()) return std::nullopt;
  for (int reg = slot.reg; !wave.recorded.empty() && reg <= slot.reg + (width - 1) / 32; ++reg) {
    if (!wave.recorded.at(reg * wave.d.lanes + slot.lane)) return std::nullopt;
  }
  return wave.d.read(slot, width);
}

}  // namespace

Explanation explain_element(const Datapath& datapath, const ElementOperands& operands) {
  const Evidence evidence = compute_element(datapath, operands).evidence;
  const SlotFinder slots(datapath.operation, {}, storage_layout_of);
  const std::vector<Code> c{operands.c};
  const std::array codes{&operands.a, &operands.b, &c, &c, &operands.index, &operands.scale_a, &operands.scale_b};
  return explain_instruction(datapath, evidence, [&](Operand operand, Index k) {
    OperandEntry entry = slots.entry(operand, k);
    entry.code = codes[static_cast<std::size_t>(operand)]->at(k);
    return entry;
  });
}

Explanation explain_wave(const Datapath& datapath, const WaveOperands& operands, Element element) {
  const Instruction& i = *datapath.operation.instruction;
  if (element.row < 0 || element.row >= i.m || element.col < 0 || element.col >= i.n) {
    throw Error(
        fmt::format("D has no element [{}][{}]; {} gives {}x{}", element.row, element.col, i.mnemonic, i.m, i.n));
  }
  if (element.block < 0 || element.block >= i.blocks)
    throw Error(fmt::format("D has no block {}; {} has {}, counted from 0", element.block, i.mnemonic, i.blocks));
  const Evidence evidence = execute(datapath, operands).evidence;
  const SlotFinder slots(datapath.operation, element);
  Explanation explanation = explain_instruction(datapath, evidence, [&](Operand operand, Index k) {
    OperandEntry entry = slots.entry(operand, k);
    entry.given = operand == kD || (entry.slot && operands[operand].present());
    if (entry.given && operand != kD) entry.code = operands[operand].read(*entry.slot, entry.format->width());
    return entry;
  });
  explanation.block = element.block;
  return explanation;
}

Explanation explain_case(const Case& given, std::optional<Element> element, const Arithmetic* model) {
  const Datapath datapath = model == nullptr ? Datapath(given.operation) : Datapath(given.operation, *model);
  if (const auto* single = std::get_if<ElementCase>(&given.data)) {
    if (element && *element != Element{}) throw Error("an element case has only D[0][0]");
    Explanation explanation = explain_element(datapath, single->operands);
    explanation.recorded = single->d;
    return explanation;
  }
  const auto& wave = std::get<RegistersCase>(given.data);
  Explanation explanation =
      explain_wave(datapath, wave.operands, element ? *element : telling_element(datapath, given, wave));
  explanation.recorded = recorded_code(wave, *explanation.d.slot, explanation.d.format->width());
  return explanation;
}

}  // namespace wavemma
