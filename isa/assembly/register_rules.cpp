#include "wavemma/isa/assembly/register_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Operand;
using enum RegisterKind;

[[noreturn]] void refuse(const AssemblyLine& line, Operand operand, std::string_view rule) {
  const Instruction& i = *line.operation.instruction;
  throw Error(fmt::format("{} on {} cannot take {} as operand {}: {}", i.mnemonic, i.target->name,
                          to_string(*line.operands[operand].registers), name_of(operand), rule));
}

std::vector<RegisterKind> kinds_for(Operand operand, const RegisterRules& rules) {
  if (is_scale(operand)) return rules.scalar_scales ? std::vector{kVgpr, kSgpr} : std::vector{kVgpr};
  if (operand == kIndex || !rules.has_agprs) return {kVgpr};
  if (is_accumulator(operand) && !rules.accumulates_in_vgprs) return {kAgpr};
  return {kVgpr, kAgpr};
}

void check_range(const AssemblyLine& line, Operand operand, const RegisterRules& rules) {
  const RegisterRange& range = *line.operands[operand].registers;
  const std::vector<RegisterKind> kinds = kinds_for(operand, rules);
  if (std::ranges::find(kinds, range.kind) == kinds.end()) {
    refuse(line, operand,
           kinds.size() == 1 ? fmt::format("it must be in {}s", name_of(kinds[0]))
                             : fmt::format("it must be in {}s or {}s", name_of(kinds[0]), name_of(kinds[1])));
  }
  const Operation& operation = line.operation;
  if (const int count = operation.register_count(operand); range.count != count) {
    refuse(line, operand,
           fmt::format("it takes {} for {} in a wave of {}, not {}", quantity(count, "register"),
                       operation.format(operand).name, operation.instruction->wave, range.count));
  }
  constexpr int kSgprs = 106;
  if (const int size = range.kind == kSgpr ? kSgprs : rules.vgprs; range.end() > size) {
    refuse(line, operand, fmt::format("the last {} is {}", name_of(range.kind), to_string({range.kind, size - 1, 1})));
  }
  if (rules.even_start && range.count > 1 && range.first % 2 != 0) {
    refuse(line, operand, "a run of registers must start at an even number");
  }
}

void check_accumulator(const AssemblyLine& line, const RegisterRules& rules) {
  const RegisterRange& d = *line.operands[kD].registers;
  const std::optional<RegisterRange>& c = line.operands[kC].registers;
  if (!c) return;
  if (c->kind != d.kind) refuse(line, kC, "C and D must both be in VGPRs or both in AGPRs");
  if (rules.longest_shifted_d && d.count > *rules.longest_shifted_d && c->overlaps(d) && *c != d) {
    refuse(line, kC,
           fmt::format("where D has more than {} registers, C must be exactly D ({}) or apart from it",
                       *rules.longest_shifted_d, to_string(d)));
  }
}

void grade_overlap(AssemblyLine& line, const RegisterRules& rules) {
  const auto overlap = [&](Operand one, Operand other) {
    const std::optional<RegisterRange>& range = line.operands[one].registers;
    return range && line.operands[other].registers && range->overlaps(*line.operands[other].registers);
  };
  Evidence& evidence = line.operation.evidence;
  for (const Operand source : {kA, kB, kIndex, kScaleA, kScaleB}) {
    if (rules.reads_before_writing || !overlap(kD, source)) continue;
    evidence.assume_arithmetic(
        "D overlaps a source other than C; what this target does then is unknown, and all sources are read first");
  }
  if (rules.in_place_c_is_exclusive && overlap(kC, kD) && (overlap(kA, kC) || overlap(kB, kC))) {
    evidence.add_note("AMD's guide lets A or B share registers with C only if D is elsewhere; all are read first");
  }
}

}  // namespace

std::vector<Operand> written_operands(const Instruction& instruction) {
  if (instruction.sparse) return {kD, kA, kB, kIndex};
  if (instruction.scaled()) return {kD, kA, kB, kC, kScaleA, kScaleB};
  return {kD, kA, kB, kC};
}

void check_register_use(AssemblyLine& line) {
  const Instruction& instruction = *line.operation.instruction;
  const RegisterRules& rules = instruction.set().registers;
  for (const Operand operand : written_operands(instruction)) {
    if (line.operands[operand].registers) check_range(line, operand, rules);
  }
  check_accumulator(line, rules);
  grade_overlap(line, rules);
}

}  // namespace wavemma
