// The route from each language to a code object. `text` is the source's content.
#pragma once

#include <string>
#include <string_view>

#include "wavemma/sim/launch/compiler/compiler.h"

namespace wavemma {

[[nodiscard]] CompiledCode compile_hip(const HipSource& source, std::string_view text, const HipOptions& options);
[[nodiscard]] std::string hip_as_ir_text(const HipSource& source, std::string_view text, const HipOptions& options);

/// Text or bitcode.
[[nodiscard]] CompiledCode compile_ir(const HipSource& source, std::string_view ir, const HipOptions& options);
[[nodiscard]] bool is_bitcode(std::string_view bytes);

/// It is preprocessed if its name ends in `.S`.
[[nodiscard]] CompiledCode assemble(const HipSource& source, std::string_view text, const HipOptions& options);

}  // namespace wavemma
