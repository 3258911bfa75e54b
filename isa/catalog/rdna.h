// The modifiers that RDNA3 and RDNA4 share. Captures show what the bits do that LLVM refuses.
#pragma once

#include "wavemma/isa/catalog/rows.h"

namespace wavemma::catalog::rdna {

inline constexpr std::string_view kNotAssembled = "LLVM's assembler refuses it";

inline constexpr ModifierRule kNegateEven{.modifier = Modifier::kNegLo, .role = Role::kNegateEven, .legal = kAllBits};
inline constexpr ModifierRule kNegateOdd{.modifier = Modifier::kNegHi, .role = Role::kNegateOdd, .legal = kAllBits};
inline constexpr ModifierRule kClamp{.modifier = Modifier::kClamp, .role = Role::kSaturate, .legal = 1};
inline constexpr ModifierRule kIdleClamp{
    .modifier = Modifier::kClamp, .by_hand = 1, .limit = "only integer instructions saturate"};
inline constexpr ModifierRule kIdleOpSelHi{.modifier = Modifier::kOpSelHi, .by_hand = kAllBits, .limit = kNotAssembled};

inline constexpr Basis kConfirmedLayout{Grade::kMeasured,
                                        "AMD's matrix instruction calculator, confirmed by whole-wave captures"};

}  // namespace wavemma::catalog::rdna
