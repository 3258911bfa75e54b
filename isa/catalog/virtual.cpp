// IREE's virtual instructions, VDMFMA and VMFMA.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/catalog/rows.h"
#include "wavemma/support/text.h"

namespace wavemma::catalog {
namespace {

Instruction over(const Instruction& real, Recipe::Kind kind, int count) {
  Instruction i = real;
  i.recipe = Recipe{.kind = kind, .real = real.mnemonic, .count = count};
  i.k = real.k * count;
  i.sparse = false;
  i.cycles = *real.cycles * count;
  i.layout_family = LayoutFamily::kVirtual;
  i.modifier_rules.clear();
  i.doubts.clear();
  i.evidence.layout = std::min(real.evidence.layout, Grade::kPublished);
  i.layout_source = "IREE's lowering to " + real.mnemonic;
  if (kind == Recipe::Kind::kVmfma) {
    i.mnemonic = fmt::format("VMFMA_F32_{}x{}x{}_{}", i.m, i.n, i.k, iree_types(*i.a, *i.b));
  } else {
    i.m = 8;
    // It ends in an ordinary addition, whose NaNs no capture shows.
    i.evidence.limit_to_published();
    i.mnemonic = fmt::format("VDMFMA_{}_8x16x{}x{}_{}", to_upper(i.d->name), i.k, count, iree_types(*i.a, *i.b));
  }
  return i;
}

}  // namespace

std::vector<Instruction> virtual_instructions(std::span<const Instruction> real) {
  using enum Recipe::Kind;
  std::vector<Instruction> instructions;
  for (const Instruction& base : real) {
    const int a_bits_per_lane = base.products() * base.m * base.a->width() / base.wave;
    const bool ocp = *base.a == kE4m3Fn || *base.a == kE5m2;
    if (!base.sparse) {
      if (base.blocks != 1 || a_bits_per_lane != 64) continue;
      if (*base.a == kF16) instructions.push_back(over(base, kVmfma, 2));
      if (*base.a == kE4m3Fnuz && *base.b == kE4m3Fnuz) instructions.push_back(over(base, kVmfma, 1));
    } else if (base.m == 16 && a_bits_per_lane == 64 && !ocp) {
      instructions.push_back(over(base, kVdmfma, 2));
    } else if (base.m == 16 && a_bits_per_lane == 128) {
      Instruction as_lowered = over(base, kVdmfma, 1);
      Instruction corrected = over(base, kVdmfmaCorrected, 1);
      corrected.mnemonic += "_CORRECTED";
      corrected.layout_source += ", with a layout of A that is wavemma's, not IREE's";
      as_lowered.evidence.add_note(
          fmt::format("as IREE lowers it (commit b48a595), this is not a dense product: by AMD's documented layouts, "
                      "three quarters "
                      "of A's k are multiplied by the wrong k of B. {} is a dense product",
                      corrected.mnemonic));
      instructions.insert(instructions.end(), {as_lowered, corrected});
    }
  }
  return instructions;
}

}  // namespace wavemma::catalog
