#include "tests/fuzz/support.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace wavemma::fuzz {

std::string scratch_file(std::string_view content) {
  struct Scratch {
    std::string path = std::filesystem::temp_directory_path() / "wavemma-fuzz-XXXXXX";
    Scratch() { close(mkstemp(path.data())); }
    ~Scratch() { unlink(path.c_str()); }
  };
  static const Scratch scratch;
  std::FILE* file = std::fopen(scratch.path.c_str(), "wb");
  require(file != nullptr, "a temporary file can be made");
  if (!content.empty()) std::fwrite(content.data(), 1, content.size(), file);
  std::fclose(file);
  return scratch.path;
}

}  // namespace wavemma::fuzz
