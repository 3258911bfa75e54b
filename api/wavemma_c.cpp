#include "wavemma/wavemma_c.h"

#include <fmt/core.h>

#include <exception>
#include <optional>
#include <string>

#include "wavemma/io/operands/requested.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/error.h"

struct wavemma_instruction {  // NOLINT(readability-identifier-naming): the C header names it.
  wavemma::Operation operation;
  wavemma::Evidence evidence;
  wavemma::WaveExecutor executor;
};

namespace wavemma {
namespace {

static_assert(static_cast<int>(Operand::kScaleB) == WAVEMMA_SCALE_B && static_cast<int>(Operand::kD) == WAVEMMA_D);
static_assert(static_cast<int>(Grade::kMeasured) == WAVEMMA_MEASURED);

std::string& last_error() {
  thread_local std::string text;
  return text;
}

Datapath datapath_for(const wavemma_request* request) {
  if (request == nullptr || request->name == nullptr) throw Error("the request names no instruction");
  const auto text = [](const char* given) {
    return given == nullptr ? std::nullopt : std::optional<std::string>(given);
  };
  Datapath datapath = requested_datapath({.target = text(request->target),
                                          .instruction = request->name,
                                          .wave = request->wave == 0 ? std::nullopt : std::optional(request->wave),
                                          .modifiers = text(request->modifiers),
                                          .mode = text(request->mode),
                                          .arithmetic = text(request->arithmetic)});
  if (const Instruction& instruction = *datapath.operation.instruction; instruction.is_virtual()) {
    throw Error(
        fmt::format("{} is no machine instruction; it is made of {}", instruction.mnemonic, instruction.recipe->real));
  }
  return datapath;
}

RegisterPointers pointers_for(const Instruction& instruction, const wavemma_registers* given) {
  if (given == nullptr) throw Error("the registers are null");
  const auto needed = [&]<class Word>(Operand operand, Word* words) -> Word* {
    if (!instruction.has(operand)) return nullptr;
    if (words == nullptr) throw Error(fmt::format("operand {} of {} is null", name_of(operand), instruction.mnemonic));
    return words;
  };
  return {.a = needed(Operand::kA, given->a),
          .b = needed(Operand::kB, given->b),
          .c = given->c,
          .index = needed(Operand::kIndex, given->index),
          .scale_a = needed(Operand::kScaleA, given->scale_a),
          .scale_b = needed(Operand::kScaleB, given->scale_b),
          .d = needed(Operand::kD, given->d)};
}

}  // namespace
}  // namespace wavemma

wavemma_instruction* wavemma_open(const wavemma_request* request) try {
  const wavemma::Datapath datapath = wavemma::datapath_for(request);
  return new wavemma_instruction{datapath.operation, datapath.operation.evidence, wavemma::WaveExecutor(datapath)};
} catch (const std::exception& error) {
  wavemma::last_error() = wavemma::spell(error.what(), wavemma::OptionStyle::kKeywords);
  return nullptr;
}

void wavemma_close(wavemma_instruction* instruction) { delete instruction; }

const char* wavemma_error() { return wavemma::last_error().c_str(); }

int wavemma_lanes(const wavemma_instruction* instruction) { return instruction->operation.instruction->wave; }

int wavemma_register_count(const wavemma_instruction* instruction, wavemma_operand operand) {
  if (static_cast<unsigned>(operand) > WAVEMMA_SCALE_B) return 0;
  return instruction->operation.register_count(static_cast<wavemma::Operand>(operand));
}

int wavemma_run(wavemma_instruction* instruction, const wavemma_registers* registers) try {
  if (instruction == nullptr) throw wavemma::Error("the instruction is null");
  const wavemma::RegisterPointers pointers = wavemma::pointers_for(*instruction->operation.instruction, registers);
  const wavemma::DefaultFloatEnvironment environment;
  instruction->executor.run_in_place(pointers, instruction->evidence);
  return 0;
} catch (const std::exception& error) {
  wavemma::last_error() = error.what();
  return -1;
}

wavemma_evidence wavemma_evidence_of(const wavemma_instruction* instruction) {
  const wavemma::Evidence& evidence = instruction->evidence;
  return {static_cast<wavemma_grade>(evidence.layout), static_cast<wavemma_grade>(evidence.arithmetic),
          evidence.notes.empty() ? "" : evidence.notes.back().c_str()};
}
