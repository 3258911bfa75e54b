// The modifiers and sources that the instruction sets with MFMA share.
#pragma once

#include "wavemma/isa/catalog/rows.h"

namespace wavemma::catalog::mfma {

// `cbsz`, `abid` and `blgp` on a dense MFMA.

/// The broadcasts and lane patterns of the ISA guides.
[[nodiscard]] ModifierRules defined_controls(const Instruction& instruction);
/// Those, and what MI300X captures show of larger values of `cbsz` and `abid`.
[[nodiscard]] ModifierRules captured_controls(const Instruction& instruction);
/// One block: MI300X captures show that they do nothing.
[[nodiscard]] ModifierRules ignored_controls(const Instruction& instruction);
/// Their effect is unknown, so they are refused.
[[nodiscard]] ModifierRules unknown_controls(const Instruction& instruction);

/// `cbsz` and `abid` on an SMFMAC.
[[nodiscard]] ModifierRules index_sets(const Instruction& instruction);

/// Where no capture says which of AMD's sources is right.
extern const Doubt kPartialBroadcast;

inline constexpr Basis kCalculator{Grade::kPublished, "AMD's matrix instruction calculator and ISA guides"};
inline constexpr Basis kGuides{Grade::kPublished, "AMD's ISA guides"};
inline constexpr Basis kPapers{
    Grade::kPublished, "the models of Xie et al. (MMA-Sim) and Khattak et al., checked on silicon by their authors"};

inline constexpr ModeRules kUnknownMode{
    .fp16_ovfl = ModeEffect::kUnknown, .fp_round = ModeEffect::kUnknown, .fp_denorm = ModeEffect::kUnknown};
inline constexpr ModeRules kAlwaysFinite{.fp16_ovfl = ModeEffect::kSaturatesSpecials};

}  // namespace wavemma::catalog::mfma
