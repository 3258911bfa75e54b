// Finds and loads the optional module of llvm/.
#include <fmt/core.h>

#include "wavemma/sim/launch/object/code_object.h"
#include "wavemma/support/error.h"
#include "wavemma/support/modules.h"

namespace wavemma {
namespace {

const LlvmReader* open_module() {
  const auto [reader, reason] = find_module_symbol("libwavemma_jit", "WAVEMMA_JIT_MODULE", kReaderSymbol);
  if (reader != nullptr) return static_cast<const LlvmReader*>(reader);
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
