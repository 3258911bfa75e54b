// Clang's offload bundles, which hold a code object for each of several processors.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {

/// LlvmReader::unbundle, with errors that do not name the file. Throws Error rather than give none.
[[nodiscard]] std::vector<BundleEntry> code_objects_in(std::string_view bytes);
/// LlvmReader::length_at.
[[nodiscard]] std::optional<std::size_t> length_of_file_at(const void* start);

}  // namespace wavemma
