// UTF-16, which is what PowerShell's `>` and Excel's "Unicode Text" write.
#pragma once

#include <string>
#include <string_view>

namespace wavemma {

/// `UTF-16LE` or `UTF-16BE` if a text's first two bytes are that byte-order mark or an ASCII character; otherwise null.
[[nodiscard]] const char* utf16_encoding(std::string_view start);

/// Removes the whole characters from `bytes` and returns them as UTF-8. Throws Error, naming `source`, for an invalid
/// character, and if `is_last`, for an incomplete one.
[[nodiscard]] std::string take_utf8(std::string& bytes, const char* encoding, bool is_last, std::string_view source);

}  // namespace wavemma
