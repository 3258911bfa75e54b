#include "wavemma/sim/launch/runtime/jit_loader.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "wavemma/isa/error.h"

namespace wavemma {
namespace {

std::filesystem::path module_path() {
  if (const char* const chosen = std::getenv("WAVEMMA_JIT_MODULE")) return chosen;
  const std::filesystem::path built = WAVEMMA_BUILT_JIT_MODULE;
  std::error_code ignored;
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(built.filename());
  return beside.is_absolute() && std::filesystem::exists(beside, ignored) ? beside : built;
}

const Jit* open_module() {
  void* const module = dlopen(module_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* const jit = module != nullptr ? dlsym(module, kJitSymbol) : nullptr;
  if (jit != nullptr) return static_cast<const Jit*>(jit);
  throw MissingPart(
      fmt::format("running kernels needs the module libwavemma_jit ({}). Install llvm-22-dev and libboost-context-dev, "
                  "and build again",
                  dlerror()));
}

}  // namespace

const Jit& load_jit() {
  static const Jit* const jit = open_module();
  return *jit;
}

}  // namespace wavemma
