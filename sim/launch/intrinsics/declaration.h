// LLVM checks the types of its intrinsics, but IR may declare a library's function as it likes.
#pragma once

#include "wavemma/sim/launch/builtin.h"

namespace wavemma {

/// A Builtin::check with a letter for each argument and one for the result: `f` floating point, `i` an integer,
/// `n` either, `w` any 32 bits, `p` a pointer.
[[nodiscard]] decltype(Builtin::check) declared_as(std::string_view arguments, char result);

}  // namespace wavemma
