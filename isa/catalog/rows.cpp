#include "wavemma/isa/catalog/rows.h"

#include "wavemma/isa/text.h"

namespace wavemma::catalog {
namespace {

const Format* input_format(std::string_view type, const Target& target) {
  const bool fnuz = target.instruction_set == InstructionSet::kCdna3;
  if (type == "fp8" && fnuz) return &kE4m3Fnuz;
  if (type == "bf8" && fnuz) return &kE5m2Fnuz;
  if (type == "f8f6f4") return &kE4m3Fn;
  if (type == "iu8") return &kU8;
  if (type == "iu4") return &kU4;
  return &find_format(type);
}

/// Reads v_KIND[_scale[16]]_D_MxNxK[_Bb][_]A[_B][_1k].
Instruction from_mnemonic(const std::string& mnemonic, const Row& row, const Target& target, int wave) {
  Instruction instruction{.target = &target, .mnemonic = mnemonic, .wave = wave, .blocks = row.blocks};
  instruction.cycles = row.cycles;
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

std::string iree_type(const Format& format) {
  if (format.is_integer()) return "I" + std::to_string(format.width());
  return (format.width() == 8 ? "F8" : "") + to_upper(format.name);
}

}  // namespace

std::vector<Instruction> expand(std::span<const Row> rows, const Target& target, int wave) {
  std::vector<Instruction> instructions;
  for (const Row& row : rows) {
    for (const std::string_view pair : {"fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"}) {
      instructions.push_back(from_mnemonic(replace_all(row.mnemonic, "xx_yy", pair), row, target, wave));
      if (!row.mnemonic.ends_with("xx_yy")) break;
    }
  }
  return instructions;
}

std::string iree_types(const Format& a, const Format& b) {
  return a == b ? iree_type(a) : iree_type(a) + "_" + iree_type(b);
}

}  // namespace wavemma::catalog
