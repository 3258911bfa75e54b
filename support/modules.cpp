#include "wavemma/support/modules.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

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
std::vector<Path> candidates(std::string_view module, const char* variable) {
  if (const char* const chosen = std::getenv(variable)) return {chosen};
  const Path name = std::string(module) + WAVEMMA_MODULE_SUFFIX;
  std::vector<Path> paths;
  for (const Path& binary : own_binaries()) {
    if (!binary.is_absolute()) continue;
    paths.push_back(binary.parent_path() / name);
    paths.push_back(binary.parent_path() / WAVEMMA_MODULES_FROM_PROGRAM / name);
  }
  paths.insert(paths.end(), {name, WAVEMMA_BUILT_MODULES / name, WAVEMMA_INSTALLED_MODULES / name});
  return paths;
}

}  // namespace

ModuleSymbol find_module_symbol(std::string_view name, const char* variable, const char* symbol) {
  std::string failure;
  for (const Path& path : candidates(name, variable)) {
    void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (void* const address = module != nullptr ? dlsym(module, symbol) : nullptr) return {address};
    failure = dlerror();
    // A module that is there but does not load is the one to report.
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::exists(path, ignored)) break;
  }
  return {.failure = failure};
}

}  // namespace wavemma
