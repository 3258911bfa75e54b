// A golden set as C source.
#pragma once

#include <string>
#include <string_view>

#include "wavemma/validation/golden/golden.h"

namespace wavemma {

/// Throws Error unless `name` can start C identifiers.
void check_header_name(std::string_view name);

/// A header for C99 and C++ that includes only <stdint.h>. It has the manifest in a comment, macros for the sizes, and
/// an array of codes for each operand: NAME_a, NAME_b, ...
[[nodiscard]] std::string to_c_header(const GoldenSet& set, std::string_view name);

}  // namespace wavemma
