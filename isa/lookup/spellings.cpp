// Each tool derives its names from the mnemonic by a rule; these are the rules.

#include <fmt/core.h>

#include <array>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/catalog/rows.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Spelling::Kind;

BuiltinFamily family_of(const Instruction& i) { return i.set().compilers.builtins; }

std::string shape_of(const Instruction& i) { return fmt::format("{}x{}x{}", i.m, i.n, i.k); }

/// gfx942 put an underscore before the input type, and the number of blocks into the mnemonic.
std::string old_style_mnemonic(const Instruction& i) {
  return fmt::format("v_{}_{}_{}{}{}", i.sparse ? "smfmac" : "mfma", i.d->name, shape_of(i), i.a_type,
                     i.a_type == "fp8" || i.a_type == "bf8" ? i.b_type : "");
}

/// The mnemonic that compilers made their names from: gfx90a's, for an instruction that gfx90a has.
std::string stem_mnemonic(const Instruction& i) {
  if (family_of(i) != BuiltinFamily::kMfma) return i.mnemonic;
  if (i.a_type == "f8f6f4" && !i.scaled()) return replace_all(i.mnemonic, "mfma", "mfma_scale");
  for (const Instruction& old : instructions_of(representative_of(&kCdna2))) {
    if (shape_of(old) == shape_of(i) && old.blocks == i.blocks && old.a_type == i.a_type && !i.sparse)
      return old.mnemonic;
  }
  return i.mnemonic;
}

void add_aliases(const Instruction& i, std::vector<Spelling>& spellings) {
  const bool dense_small_float = !i.sparse && !i.a->is_integer() && i.a->width() == 8;
  if (!i.set().compilers.has_old_mnemonics || dense_small_float) return;
  spellings.push_back({kAlias, old_style_mnemonic(i)});
  if (const std::string stem = stem_mnemonic(i); stem.ends_with("_1k")) spellings.push_back({kAlias, stem});
}

void add_llvm_names(const Instruction& i, std::vector<Spelling>& spellings) {
  const std::string stem = stem_mnemonic(i).substr(2);
  const bool wmma = family_of(i) != BuiltinFamily::kMfma;
  const bool names_wave = family_of(i) == BuiltinFamily::kGfx11 || family_of(i) == BuiltinFamily::kGfx12;
  const std::string wave = names_wave ? fmt::format("_w{}", i.wave) : "";
  const bool shares_gfx11_name = family_of(i) == BuiltinFamily::kGfx12 && !i.sparse;
  const bool tied = i.rule_for(Role::kAccumulatorHalf) != nullptr;
  std::string dotted = replace_all(stem, "_", ".");

  spellings.push_back(
      {kBuiltin, fmt::format("__builtin_amdgcn_{}{}{}", stem, wave, shares_gfx11_name ? "_gfx12" : "")});
  if (tied) spellings.push_back({kBuiltin, fmt::format("__builtin_amdgcn_{}_tied{}", stem, wave)});
  spellings.push_back({kIntrinsic, "llvm.amdgcn." + dotted});
  if (tied) spellings.push_back({kIntrinsic, "llvm.amdgcn." + dotted + ".tied"});

  if (wmma && (i.sparse || *i.a == kF64 || (i.a_type.ends_with("f4") && !i.scaled()))) return;
  if (wmma && (i.a_type == "fp8" || i.a_type == "bf8")) dotted[dotted.rfind('.')] = '_';
  spellings.push_back({kRocdl, "rocdl." + dotted});
}

/// Whether IREE's MMAIntrinsic enumeration has the instruction.
bool known_to_iree(const Instruction& i) {
  if (i.sparse || *i.a == kXf32 || i.a->width() == 4 || *i.c != *i.d || i.k == 2) return false;
  return family_of(i) == BuiltinFamily::kMfma || (i.a_type != "f8f6f4" && *i.a != kF64);
}

void add_iree_names(const Instruction& i, std::vector<Spelling>& spellings) {
  if (!known_to_iree(i)) return;
  if (i.scaled()) return spellings.push_back({kIree, fmt::format("MFMA_SCALE_F32_{}_B{}", shape_of(i), i.scale_block)});
  const std::string start = fmt::format("{}_{}_{}{}_", i.set().compilers.iree_prefix, to_upper(i.d->name), shape_of(i),
                                        i.blocks > 1 ? fmt::format("x{}B", i.blocks) : "");
  if (i.a_type != "f8f6f4") {
    return spellings.push_back(
        {kIree, start + catalog::iree_types(*i.a, *i.b), i.a_type == "iu8" ? "neg_lo:[1,1,0]" : ""});
  }
  const std::vector<const Format*> formats = formats_of(i, Operand::kA);
  for (const int a : {0, 1}) {
    for (const int b : {0, 1}) {
      spellings.push_back(
          {kIree, start + catalog::iree_types(*formats[a], *formats[b]), fmt::format("cbsz:{} blgp:{}", a, b)});
    }
  }
}

}  // namespace

std::string_view name_of(Spelling::Kind kind) {
  constexpr std::array<std::string_view, 5> kNames{"alias", "builtin", "intrinsic", "rocdl", "iree"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::vector<Spelling> spellings_of(const Instruction& instruction) {
  std::vector<Spelling> spellings;
  if (instruction.is_virtual()) return spellings;
  add_aliases(instruction, spellings);
  add_llvm_names(instruction, spellings);
  add_iree_names(instruction, spellings);
  return spellings;
}

}  // namespace wavemma
