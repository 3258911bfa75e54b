#include "wavemma/io/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "wavemma/io/files/input_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

bool names_hip(std::string_view path) {
  return path.ends_with(".hip") || path.ends_with(".cpp") || path.ends_with(".cu");
}

std::string read_ir(InputFile& file) {
  const std::string_view ir = file.peek(std::min(file.remaining().value_or(kMaxTextBytes), kMaxTextBytes) + 1);
  if (std::ssize(ir) > kMaxTextBytes) file.fail("it is larger than 512 MiB");
  return std::string(ir);
}

}  // namespace

bool names_llvm_ir(std::string_view path) {
  return path.ends_with(".ll") || path.ends_with(".bc") || path.ends_with(".llir") || path == "-";
}

std::string load_ir(const HipSource& source, const HipOptions& options) {
  std::optional<InputFile> file;
  if (!source.text) file.emplace(source.name);
  if (names_hip(source.name)) return compile_to_ir(source, options);
  if (!names_llvm_ir(source.name)) {
    throw Error(fmt::format("{}: the name must end in .hip, .cpp or .cu for HIP, or in .ll, .llir or .bc for LLVM IR",
                            source.name));
  }
  if (!options.include_folders.empty() || !options.defines.empty() || !options.rocm.empty()) {
    throw Error(fmt::format("{} is LLVM IR, which has no headers or macros", source.name));
  }
  return file ? read_ir(*file) : *source.text;
}

}  // namespace wavemma
