#include "wavemma/sim/launch/instructions/matrix_unit.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/assembly/register_rules.h"
#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

constexpr std::array kSourceOrder{Operand::kA,     Operand::kB,      Operand::kC,
                                  Operand::kIndex, Operand::kScaleA, Operand::kScaleB};

void lower(std::optional<Evidence>& lowest, const Evidence& other) {
  if (!lowest) lowest = other;
  lowest->lower_to(other);
}

/// A kernel sets MODE for the sake of other instructions, so an unknown effect on this one is no reason to stop.
Operation in_mode(Operation operation, const Mode& mode) try {
  return make_operation(*operation.instruction, operation.modifiers, mode, operation.encoding);
} catch (const Error&) {
  operation.evidence.assume_arithmetic(
      fmt::format("{} and is taken to have no effect on matrix instructions",
                  mode.fp16_ovfl ? "MODE.FP16_OVFL is set," : "MODE is not the default,"));
  return operation;
}

/// A constant fills every element. Of a scale in SGPRs only the low byte counts, and the constant 0 means 1.
void spread_scalar(const Wave& wave, const Operation& operation, Operand operand, const Arg& arg,
                   AlignedVector<Word>& words) {
  std::uint64_t value = wave.read(arg);
  if (is_scale(operand) && wave.rules().registers.scalar_scales)
    value = (arg.is_register() ? value & 0xff : 0x7f) * 0x0101010101010101;
  if (width_of(arg.type) == 16) value = (value & 0xffff) * 0x10001;
  const bool is_wide = width_of(arg.type) == 64;
  words.clear();
  for (int reg = 0; reg < operation.register_count(operand); ++reg)
    words.insert(words.end(), wave.lanes, value >> (is_wide ? reg % 2 * 32 : 0));
}

/// D may have replaced the lanes that differed, but compilers keep it apart.
void report_copies(Wave& wave, const Args& args) {
  for (const std::size_t i : {0, 1}) {
    for (int reg = 0; reg < int{args.s[i].words}; ++reg) {
      for (int lane = 16; lane < wave.lanes; ++lane) {
        if (wave.read(args.s[i], lane, reg) == wave.read(args.s[i], lane % 16, reg)) continue;
        return wave.report(FindingKind::kUnequalCopies, Severity::kWarning, lane, [&] {
          return fmt::format(
              "register {} of operand {} differs from lane {}'s; each half wave must hold the same copy, or order k "
              "its own way in both A and B",
              reg, name_of(kSourceOrder[i]), lane % 16);
        });
      }
    }
  }
}

Type constant_type(const Format& format) {
  return format == kF64 ? Type::kF64 : format == kF16 ? Type::kF16 : format == kBf16 ? Type::kBf16 : Type::kU32;
}

}  // namespace

void bind_matrix_instruction(Decoding& in) {
  Statement& statement = in.statement;
  statement.ignore_modifiers();
  CodeFacts& facts = in.facts;
  const std::string key = fmt::format("{} {}", statement.mnemonic, statement.modifier_text);
  auto known = facts.operation_numbers.find(key);
  if (known == facts.operation_numbers.end()) {
    Operation found = find_operation(
        in.target.name, statement.mnemonic,
        {.wave = in.wave, .modifiers = std::string(statement.modifier_text), .encoding = Encoding::kByHand});
    const auto same = std::ranges::find_if(
        facts.operations, [&](const Operation& other) { return to_string(other) == to_string(found); });
    known = facts.operation_numbers.emplace(key, same - facts.operations.begin()).first;
    if (same == facts.operations.end()) facts.operations.push_back(std::move(found));
  }
  const Operation& operation = facts.operations[in.op.operation = known->second];
  Args& args = in.op.args;
  for (int field = 0; const Operand operand : written_operands(*operation.instruction)) {
    Arg arg = in.take(operand == Operand::kD ? Field::kDst
                      : is_scale(operand)    ? Field::kNone
                                             : static_cast<Field>(field++));
    const int registers = operation.register_count(operand);
    if (arg.is_vector() && int{arg.words} < registers)
      throw Error(fmt::format("its operand {} needs {} registers", name_of(operand), registers));
    if (arg.is_vector()) arg.words = static_cast<std::uint8_t>(registers);
    (operand == Operand::kD ? args.d[0] : args.s[std::ranges::find(kSourceOrder, operand) - kSourceOrder.begin()]) =
        typed(arg, constant_type(operation.format(operand)));
  }
  if (operation.instruction->sparse) args.s[2] = args.d[0];
  in.op.category = InstructionClass::kMatrix;
  in.op.is_pure = true;
  in.op.run = [](Wave& wave, const Args& operands) { wave.worker->matrix_unit.run(wave, operands); };
}

void MatrixUnit::run(Wave& wave, const Args& args) {
  const LaneMask active = wave.exec();
  if (active == wave.all_lanes()) return multiply(wave, args);
  const std::string_view mnemonic = program_.facts.operations[wave.op->operation].instruction->mnemonic;
  if (active != 0) {
    wave.report(FindingKind::kPartialMatrixInstruction, Severity::kError, std::countr_one(active), [&] {
      return fmt::format("this lane does not reach {}, which needs the whole wave; {} of {} lanes do", mnemonic,
                         std::popcount(active), wave.lanes);
    });
    return multiply(wave, args);
  }
  // Compilers leave out the branch round a short block, but the guides say that this runs whatever EXEC holds.
  wave.suspect(wave, *wave.op, FindingKind::kPartialMatrixInstruction, Severity::kError, 0, [&] {
    return fmt::format(
        "no lane reaches {}, but it ignores EXEC and changes a value that is used; make the condition uniform with "
        "readfirstlane",
        mnemonic);
  });
  wave.doubts.load(wave, args.d[0], [&](bool is_skipped) {
    if (!is_skipped) multiply(wave, args);
  });
}

void MatrixUnit::multiply(Wave& wave, const Args& args) {
  const Operation& operation = program_.facts.operations[wave.op->operation];
  Pipe& pipe = pipes_[wave.op->operation];
  const Mode mode{.fp16_ovfl = wave.mode.has(WaveMode::kFp16Overflow),
                  .fp_round = static_cast<int>(wave.mode.bits & 15),
                  .fp_denorm = static_cast<int>(wave.mode.bits >> 4 & 15)};
  if (!pipe.executor || pipe.mode != mode) {
    pipe.mode = mode;
    const Operation actual = in_mode(operation, mode);
    pipe.executor.emplace(actual);
    lower(evidence_, actual.evidence);
  }
  const Arg& d = args.d[0];
  const auto source = [&](std::size_t i) -> const Word* {
    const Arg& arg = args.s[i];
    if (arg.is_vector()) {
      const bool overlaps_d = arg.reg < d.reg + d.words && d.reg < arg.reg + arg.words;
      if (kSourceOrder[i] != Operand::kC || !overlaps_d || (arg.reg == d.reg && arg.words == d.words))
        return wave.vector(arg.reg);
      copies_[i].assign(wave.vector(arg.reg), wave.vector(arg.reg + arg.words));
    } else {
      if (!arg.is_present() || (kSourceOrder[i] == Operand::kC && arg.value == 0 && !arg.is_register())) return nullptr;
      spread_scalar(wave, operation, kSourceOrder[i], arg, copies_[i]);
    }
    return copies_[i].data();
  };
  const RegisterPointers registers{source(0), source(1), source(2),         source(3),
                                   source(4), source(5), wave.vector(d.reg)};
  if (pipe.executor->run_in_place(registers, *evidence_) == Copies::kDifferent) report_copies(wave, args);
}

void MatrixUnit::add_to(LaunchReport& report, std::span<const std::int64_t> runs) const {
  const std::vector<Operation>& operations = program_.facts.operations;
  std::vector<MatrixInstructionCount>& counts = report.matrix_instructions;
  for (std::size_t i = counts.size(); i < operations.size(); ++i) counts.push_back({to_string(operations[i])});
  for (const Op& op : program_.ops) {
    if (op.operation < 0) continue;
    MatrixInstructionCount& entry = counts[op.operation];
    entry.count += runs[op.number];
    if (const std::optional<int> cycles = operations[op.operation].cycles()) entry.cycles = entry.count * *cycles;
  }
  if (evidence_) lower(report.evidence, *evidence_);
}

}  // namespace wavemma::engine
