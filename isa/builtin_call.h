// An instruction as a call of clang's builtin.
#pragma once

#include <string>

#include "wavemma/isa/operation.h"

namespace wavemma {

/// HIP source for clang 22, in several lines without a final line end: the vector types, and a device function `mma`
/// that calls the builtin with the modifiers as constants. Comments at the top say what the call cannot express.
/// For a virtual instruction it calls the real one that it is made of.
/// `tied` chooses, where there is one, the builtin that keeps the other halves of C's words in D.
[[nodiscard]] std::string builtin_call(const Operation& operation, bool tied = false);

/// Whether that call sets all the modifiers of a real instruction.
[[nodiscard]] bool builtin_expresses(const Operation& operation);

}  // namespace wavemma
