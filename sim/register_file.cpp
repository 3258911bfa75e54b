#include "wavemma/sim/register_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Every item of every lane holds the code.
Registers filled(const Operation& operation, Operand operand, Code code) {
  Registers registers = Registers::zeros(operation.register_count(operand), operation.instruction->wave);
  const int width = operation.format(operand).width();
  for (int lane = 0; lane < registers.lanes; ++lane) {
    for (int bit = 0; bit < 32 * registers.count(); bit += width)
      registers.write({lane, bit / 32, bit % 32}, width, code);
  }
  return registers;
}

/// The runs of the range that the file lacks, as text.
std::string missing_from(const RegisterFile& file, const RegisterRange& range) {
  std::vector<RegisterRange> runs;
  for (int reg = 0; reg < range.count; ++reg) {
    if (file.contains(range[reg])) continue;
    if (runs.empty() || runs.back().end() != range[reg].first) runs.push_back({range.kind, range[reg].first, 0});
    ++runs.back().count;
  }
  std::string text;
  for (const RegisterRange& run : runs) text += (text.empty() ? "" : ", ") + to_string(run);
  return text;
}

/// A register that the file lacks reads as zero.
Registers read(const RegisterFile& file, const RegisterRange& range, int lanes) {
  Registers registers = Registers::zeros(range.count, lanes);
  for (int reg = 0; reg < range.count; ++reg) {
    const auto entry = file.find(range[reg]);
    if (entry == file.end()) continue;
    const std::vector<std::uint32_t>& words = entry->second;
    if (words.size() != 1 && std::ssize(words) != lanes) {
      throw Error(fmt::format("{} has {} lanes, but the instruction with these registers runs on a wave of {}",
                              to_string(range[reg]), words.size(), lanes));
    }
    for (int lane = 0; lane < lanes; ++lane) registers.at(reg, lane) = words[lane % words.size()];
  }
  return registers;
}

/// Of a scale in SGPRs, only the first one's low byte counts.
RegisterRange part_read(const RegisterRange& range) { return range.kind == RegisterKind::kSgpr ? range[0] : range; }

void require_sources(const AssemblyOperands& operands, const RegisterFile& file) {
  std::vector<std::string> gaps;
  for (const Operand operand : kAllOperands) {
    if (operand == Operand::kD || !operands[operand].registers) continue;
    const std::string missing = missing_from(file, part_read(*operands[operand].registers));
    if (!missing.empty()) gaps.push_back(fmt::format("{} (operand {})", missing, name_of(operand)));
  }
  if (!gaps.empty()) throw Error(fmt::format("the dump lacks source registers: {}", fmt::join(gaps, "; ")));
}

Registers read_source(const Operation& operation, Operand operand, const AssemblyOperand& source,
                      const RegisterFile& file) {
  if (source.constant) return filled(operation, operand, *source.constant);
  if (!source.registers) return {};
  const Registers registers = read(file, part_read(*source.registers), operation.instruction->wave);
  return source.registers->kind == RegisterKind::kSgpr ? filled(operation, operand, registers.at(0, 0) & 0xff)
                                                       : registers;
}

}  // namespace

WaveOperands read_sources(const Operation& operation, const AssemblyOperands& operands, const RegisterFile& file) {
  require_sources(operands, file);
  WaveOperands inputs;
  for (const Operand operand : kAllOperands) {
    if (operand != Operand::kD) inputs[operand] = read_source(operation, operand, operands[operand], file);
  }
  return inputs;
}

WaveResult execute(const Datapath& datapath, const AssemblyOperands& operands, RegisterFile& file) {
  const Operation& operation = datapath.operation;
  const int lanes = operation.instruction->wave;
  const RegisterRange& d = *operands[Operand::kD].registers;
  WaveOperands inputs = read_sources(operation, operands, file);
  const bool keeps_half = operation.instruction->rule_for(Role::kAccumulatorHalf) != nullptr;
  if (keeps_half) inputs.d_before = read(file, d, lanes);

  WaveResult result = execute(datapath, inputs);
  if (const std::string missing = missing_from(file, d); keeps_half && !missing.empty()) {
    result.evidence.add_note(fmt::format("the dump lacks {}, so the halves that D leaves alone read as 0", missing));
  }
  for (int reg = 0; reg < d.count; ++reg) {
    const auto first = result.d.words.begin() + reg * lanes;
    file[d[reg]].assign(first, first + lanes);
  }
  return result;
}

}  // namespace wavemma
