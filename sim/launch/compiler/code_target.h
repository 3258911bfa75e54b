// What code is generated for, from the options and from what the file says of itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wavemma/sim/launch/compiler/recipe.h"

namespace wavemma {

/// HIP states nothing.
struct StatedTarget {
  std::string processor;  ///< It may have features: `gfx942:xnack-`.
  std::optional<int> wave;
  std::optional<int> code_object_version;
};

struct CodeTarget {
  std::string processor;  ///< For -mcpu and --offload-arch.
  int wave = 0;
  int code_object_version = 0;
};

/// The file's word counts, then that of `options.flags`. Throws Error, naming the file, if the options contradict it
/// or if nothing names a processor.
[[nodiscard]] CodeTarget choose_code_target(std::string_view name, const StatedTarget& stated,
                                            const HipOptions& options);

/// What every run of clang gets, whatever the language.
[[nodiscard]] Flags common_flags(const CodeTarget& target);
/// The same with the processor, for IR and assembly.
[[nodiscard]] Flags standalone_flags(const CodeTarget& target);

/// Whether the last of the two flags is `on`, as clang's driver reads such pairs. Nothing if there is neither.
[[nodiscard]] std::optional<bool> last_switch(const Flags& flags, std::string_view on, std::string_view off);

}  // namespace wavemma
