// Source files that the build copies into the library, so that it works from any folder. See cmake/embed.cmake.
#pragma once

#include <string_view>

namespace wavemma {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace wavemma
