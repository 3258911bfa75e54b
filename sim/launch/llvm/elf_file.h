// ELF files. Errors say what is wrong, and leave it to the caller to name the file.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <optional>
#include <string_view>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

inline constexpr std::string_view kElfMagic = "\177ELF";

/// Whether the bytes begin with the ELF header of an AMDGPU file.
[[nodiscard]] bool is_amdgpu_elf(std::string_view bytes);
/// Throws Error for a processor that the module cannot read.
[[nodiscard]] std::string_view processor_of_elf(std::string_view elf);
/// Where the last table, section or segment ends.
[[nodiscard]] std::size_t length_of_elf(std::string_view elf);
[[nodiscard]] std::optional<std::string_view> find_section(std::string_view elf, std::string_view name);
/// Decompressed, and by names without the dot. They may refer to `elf`.
[[nodiscard]] llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> debug_sections(std::string_view elf);

/// Sets all of the object's data, but for the fields of parameters.
void load_elf(std::string_view elf, CodeObject& object);

}  // namespace wavemma
