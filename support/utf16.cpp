#include "wavemma/support/utf16.h"

#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "wavemma/support/error.h"

namespace wavemma {

const char* utf16_encoding(std::string_view start) {
  start = start.substr(0, 2);
  if (start.starts_with("\xff\xfe") || start.find('\0') == 1) return "UTF-16LE";
  if (start.starts_with("\xfe\xff") || (start.starts_with('\0') && start.find_first_not_of('\0') == 1))
    return "UTF-16BE";
  return nullptr;
}

std::string take_utf8(std::string& bytes, const char* encoding, bool is_last, std::string_view source) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw Error(fmt::format("{}: iconv lacks {}", source, encoding));
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  const bool failed = in_left > 0 && (is_last || errno != EINVAL);
  iconv_close(converter);
  if (failed) throw Error(fmt::format("{}: this is not UTF-8 or UTF-16 text, or it ends within a character", source));
  bytes.erase(0, bytes.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace wavemma
