#include "wavemma/isa/catalog/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/support/text.h"

namespace wavemma::catalog {
namespace {

const Format* input_format(std::string_view type, const Target& target) {
  if (type == "fp8") return target.instruction_set->fp8;
  if (type == "bf8") return target.instruction_set->bf8;
  if (type == "f8f6f4") return &kE4m3Fn;
  if (type == "iu8") return &kU8;
  if (type == "iu4") return &kU4;
  return &find_format(type);
}

/// Reads v_KIND[_scale[16]]_D_MxNxK[_Bb][_]A[_B][_1k].
Instruction from_mnemonic(const std::string& mnemonic, const Target& target, int wave) {
  Instruction instruction{.target = &target, .mnemonic = mnemonic, .wave = wave};
  const std::vector<std::string_view> words = split(mnemonic, '_');
  auto word = words.begin() + 1;
  instruction.sparse = word->ends_with("ac");
  if ((++word)->starts_with("scale")) instruction.scale_block = *word++ == "scale16" ? 16 : 32;

  const bool narrows = *word == "bf16f32";
  instruction.c = narrows ? &kF32 : &find_format(*word);
  instruction.d = narrows ? &kBf16 : instruction.c;

  const std::vector<std::string_view> shape = split(*++word, 'x');
  instruction.m = static_cast<int>(*parse_integer(shape[0]));
  instruction.n = static_cast<int>(*parse_integer(shape[1]));
  const std::string_view k = shape[2].substr(0, shape[2].find_first_not_of("0123456789"));
  instruction.k = static_cast<int>(*parse_integer(k));
  const std::string joined_type(shape[2].substr(k.size()));
  if (joined_type.empty() && (++word)->ends_with('b')) ++word;
  instruction.a_type = joined_type.empty() ? std::string(*word) : joined_type;
  instruction.b_type = joined_type.empty() ? std::string(words.back()) : joined_type;
  instruction.a = input_format(instruction.a_type, target);
  instruction.b = input_format(instruction.b_type, target);
  return instruction;
}

void add_facts(const Kind& kind, const Row& row, int opcode, Instruction& i) {
  i.blocks = row.blocks;
  i.opcode = {.main = opcode, .scale_prefix = row.scale_prefix};
  i.cycles = row.cycles;
  i.layout_family = i.set().layout_family;
  i.arithmetic = kind.model;
  i.narrow_arithmetic = kind.narrow_model;
  i.modifier_rules = kind.modifiers(i);
  i.mode_rules = kind.mode;
  i.doubts = kind.doubts;
  i.takes_any_index_order = kind.takes_any_index_order;
  i.compilers_renumber_k = kind.compilers_renumber_k;
  i.newer_than_llvm_22 = kind.newer_than_llvm_22 || i.target->newer_than_llvm_22;
  i.evidence = {.layout = kind.layout.grade, .arithmetic = kind.arithmetic.grade};
  if (!kind.note.empty()) i.evidence.add_note(kind.note);
  i.layout_source = kind.layout.source;
  i.arithmetic_source = kind.arithmetic.source;
}

/// Captures are of an instruction set's representative. On any other chip, what they show is at best `published`.
void grade_for_chip(Instruction& i) {
  const Target& chip = *i.target;
  if (chip.representative) return;
  const std::string_view other = representative_of(chip.instruction_set).name;
  if (chip.undocumented) {
    i.evidence.assume_all(
        fmt::format("no guide or capture describes {}; it is taken to compute as {} does", chip.name, other));
    i.layout_source = i.arithmetic_source = fmt::format("carried over from {}", other);
    i.cycles.reset();
    return;
  }
  const auto lower = [&](Grade& grade, std::string& source) {
    if (grade != Grade::kMeasured) return;
    grade = Grade::kPublished;
    source = fmt::format("measured on {}: {}", other, source);
    i.evidence.add_note(fmt::format("measured on {}, not on {}", other, chip.name));
  };
  lower(i.evidence.layout, i.layout_source);
  lower(i.evidence.arithmetic, i.arithmetic_source);
}

void add_rows(const Kind& kind, const Target& target, int wave, std::vector<Instruction>& instructions) {
  constexpr std::array kPairs{"fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"};
  if (!kind.only_on.empty() && std::ranges::count(split_words(kind.only_on), target.name) == 0) return;
  for (const Row& row : kind.rows) {
    for (std::size_t pair = 0; pair < row.opcodes.size(); ++pair) {
      Instruction& i =
          instructions.emplace_back(from_mnemonic(replace_all(row.mnemonic, "xx_yy", kPairs.at(pair)), target, wave));
      add_facts(kind, row, row.opcodes[pair], i);
      grade_for_chip(i);
    }
  }
}

std::string iree_type(const Format& format) {
  if (format.is_integer()) return "I" + std::to_string(format.width());
  return (format.width() == 8 ? "F8" : "") + to_upper(format.name);
}

}  // namespace

std::vector<Instruction> build_rows(const Target& target) {
  const InstructionSet& set = *target.instruction_set;
  const std::vector<Kind> kinds = set.instructions();
  std::vector<Instruction> rows;
  for (const int wave : {32, 64}) {
    if (wave != target.default_wave && !set.has_both_waves) continue;
    for (const Kind& kind : kinds) add_rows(kind, target, wave, rows);
  }
  if (set.compilers.has_iree_virtuals) std::ranges::move(virtual_instructions(rows), std::back_inserter(rows));
  return rows;
}

std::string iree_types(const Format& a, const Format& b) {
  return a == b ? iree_type(a) : iree_type(a) + "_" + iree_type(b);
}

}  // namespace wavemma::catalog
