// The processors whose code the module reads: gfx900 and later, as far as LLVM 22 knows them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavemma {

/// From the `e_flags` of an ELF header.
[[nodiscard]] std::optional<std::string_view> processor_in_flags(std::uint32_t flags);
[[nodiscard]] bool is_readable_processor(std::string_view name);

}  // namespace wavemma
