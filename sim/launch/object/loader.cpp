// Finds and loads the optional module of llvm/.
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

using Path = std::filesystem::path;

/// The file that this code is linked into, such as the Python module, and the program.
std::vector<Path> own_binaries() {
  Dl_info own{};
  const bool known = dladdr(reinterpret_cast<const void*>(&own_binaries), &own) != 0;
  std::error_code ignored;
  return {known ? own.dli_fname : "", std::filesystem::read_symlink("/proc/self/exe", ignored)};
}

/// Where the module may be, in order. The bare name has the loader search the run path, which find_package extends.
std::vector<Path> candidates() {
  if (const char* const chosen = std::getenv("WAVEMMA_JIT_MODULE")) return {chosen};
  const Path built = WAVEMMA_BUILT_JIT_MODULE;
  const Path name = built.filename();
  std::vector<Path> paths;
  for (const Path& binary : own_binaries()) {
    if (!binary.is_absolute()) continue;
    paths.push_back(binary.parent_path() / name);
    paths.push_back(binary.parent_path() / WAVEMMA_MODULES_FROM_PROGRAM / name);
  }
  paths.insert(paths.end(), {name, built, WAVEMMA_INSTALLED_MODULES / name});
  return paths;
}

const LlvmReader* open_module() {
  std::string reason;
  for (const Path& path : candidates()) {
    void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* const reader = module != nullptr ? dlsym(module, kReaderSymbol) : nullptr;
    if (reader != nullptr) return static_cast<const LlvmReader*>(reader);
    reason = dlerror();
    // A module that is there but does not load is the one to report.
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::exists(path, ignored)) break;
  }
  // glibc's words where a cap on the address space leaves no room for the module.
  if (reason.find("failed to map segment") != std::string::npos)
    throw MissingPart(fmt::format("cannot load LLVM ({}); there may be too little memory", reason));
  throw MissingPart(
      fmt::format("running kernels needs the module libwavemma_jit ({}). Install llvm-22-dev and libzstd-dev, "
                  "and build again",
                  reason));
}

}  // namespace

const LlvmReader& llvm_reader() {
  static const LlvmReader* const reader = open_module();
  return *reader;
}

}  // namespace wavemma
