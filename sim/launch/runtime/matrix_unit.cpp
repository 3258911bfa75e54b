#include "wavemma/sim/launch/runtime/matrix_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavemma {
namespace {

void lower(std::optional<Evidence>& lowest, const Evidence& other) {
  if (!lowest) lowest = other;
  lowest->lower_to(other);
}

/// Triton sets FP16_OVFL for the sake of its conversions, so an unknown effect on the instruction is no reason to stop.
Operation in_mode(Operation operation, const Mode& mode) {
  if (mode == operation.mode) return operation;
  if (operation.instruction->mode_rules.fp16_ovfl != ModeEffect::kUnknown) {
    return make_operation(*operation.instruction, operation.modifiers, mode, operation.encoding);
  }
  operation.evidence.assume_arithmetic("MODE.FP16_OVFL is set, and is taken to have no effect on matrix instructions");
  return operation;
}

void gather(const WaveCall& call, const IntrinsicOperand& operand, Registers& registers) {
  registers.lanes = call.wave;
  registers.words.assign(operand.registers * call.wave, operand.fill.value_or(0));
  if (operand.fill) return;
  const int whole = operand.bytes / 4;
  const int rest = operand.bytes % 4;
  const int lanes = call.wave;
  for_each_lane(call, [&](const LaneCall& lane) {
    const std::byte* const from = lane.bytes(operand.argument).data();
    std::uint32_t* const to = &registers.words[lane.lane];
    for (int reg = 0; reg < whole; ++reg) std::memcpy(to + reg * lanes, from + 4 * reg, 4);
    if (rest != 0) std::memcpy(to + whole * lanes, from + 4 * whole, rest);
  });
}

void scatter(const WaveCall& call, const Registers& d) {
  const int count = std::min(d.count(), call.site->results.front().type.bytes() / 4);
  const int lanes = call.wave;
  for_each_lane(call, [&](const LaneCall& lane) {
    std::byte* const to = lane.result_bytes().data();
    const std::uint32_t* const from = &d.words[lane.lane];
    for (int reg = 0; reg < count; ++reg) std::memcpy(to + 4 * reg, from + reg * lanes, 4);
  });
}

}  // namespace

MatrixUnit::MatrixUnit(const Program& program, FindingLog& findings)
    : program_(program), findings_(findings), pipes_(program.operations.size()) {}

void MatrixUnit::run(const WaveCall& call) {
  const auto& site = static_cast<const Site&>(*call.site);
  const Operation& operation = program_.operations[site.operation];
  Pipe& pipe = pipes_[site.operation];
  if (!pipe.executor || pipe.mode != call.mode) {
    pipe.mode = call.mode;
    pipe.executor.emplace(in_mode(operation, call.mode));
  }
  if (std::popcount(call.active) != call.wave) {
    findings_.add(FindingKind::kPartialMatrixInstruction, Severity::kError, {call, std::countr_one(call.active)}, [&] {
      return fmt::format("this lane does not reach {}, which needs the whole wave; {} of {} lanes do",
                         operation.instruction->mnemonic, std::popcount(call.active), call.wave);
    });
  }
  pipe.operands.d_before.words.clear();
  for (const IntrinsicOperand& operand : site.operands) gather(call, operand, pipe.operands[operand.operand]);
  const WaveResult result = pipe.executor->run(pipe.operands);
  if (result.copies == Copies::kDifferent) report_copies(call, pipe.operands);
  scatter(call, result.d);
  lower(evidence_, result.evidence);
  ++pipe.count;
}

void MatrixUnit::report_copies(const WaveCall& call, const WaveOperands& operands) {
  for (const Operand operand : {Operand::kA, Operand::kB}) {
    const Registers& registers = operands[operand];
    for (int reg = 0; reg < registers.count(); ++reg) {
      for (int lane = 16; lane < call.wave; ++lane) {
        if (registers.at(reg, lane) == registers.at(reg, lane % 16)) continue;
        return findings_.add(FindingKind::kUnequalCopies, Severity::kWarning, {call, lane}, [&] {
          return fmt::format(
              "register {} of operand {} differs from lane {}'s; each half wave must hold the same copy, or order k "
              "its own way in both A and B",
              reg, name_of(operand), lane % 16);
        });
      }
    }
  }
}

void MatrixUnit::add_to(LaunchReport& report) const {
  for (std::size_t i = 0; i < pipes_.size(); ++i) {
    MatrixInstructionCount& entry = report.matrix_instructions[i];
    entry.count += pipes_[i].count;
    if (const std::optional<int> cycles = program_.operations[i].cycles()) entry.cycles = entry.count * *cycles;
  }
  if (evidence_) lower(report.evidence, *evidence_);
}

}  // namespace wavemma
