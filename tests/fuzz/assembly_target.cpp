// Assembly, modifiers and MODE: whatever is read must read the same once it is written out.

#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/text.h"

namespace wavemma::fuzz {
namespace {

/// Whether one of the chip's stands first, or after a label. Without a chip, those of gfx1250 serve.
bool has_mnemonic(std::string_view chip, std::string_view line) {
  const std::vector<std::string_view> words = split_words(line);
  for (const Instruction& row : instructions_of(find_target(chip.empty() ? "gfx1250" : chip))) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (words[at] == row.mnemonic &&
          (at == 0 || words[at - 1].ends_with(">:") || (at == 1 && words[0].ends_with(':'))))
        return true;
    }
  }
  return false;
}

}  // namespace

/// A byte chooses the target. The rest is a line of assembly, modifiers, or a MODE.
void assembly(std::string_view input) {
  constexpr auto kChips =
      std::to_array<std::string_view>({"", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"});
  const std::string_view chip = take_one_of(input, kChips);
  if (check_rewriting(input, [](std::string_view words) { return to_string(parse_modifiers(words)); })) return;
  if (check_rewriting(input, [](std::string_view words) { return to_string(parse_mode(words)); })) return;
  // The search for the nearest names takes as long as a thousand other inputs.
  if (!has_mnemonic(chip, input) && std::hash<std::string_view>()(input) % 256 != 0) throw Error("passed over");
  const AssemblyLine line = parse_assembly(chip, input);
  const Operation again = insist([&] { return parse_assembly(chip, assembly_text(line.operation)).operation; });
  require(to_string(again) == to_string(line.operation), "what is written is read back");
  for (const Operand operand : kAllOperands) {
    const std::optional<RegisterRange>& range = line.operands[operand].registers;
    if (!range) continue;
    require(range->count == line.operation.register_count(operand), "an operand has the instruction's size");
    require(parse_register_range(to_string(*range)) == range, "registers are read back");
  }
}

}  // namespace wavemma::fuzz
