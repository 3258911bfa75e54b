#include "tools/hip/driver/installation.h"

#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/support/error.h"

namespace wavemma {

std::filesystem::path hip_root() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& modules : {folder, folder / WAVEMMA_MODULES_FROM_PROGRAM}) {
    if (is_present(modules / "hip" / kHipLibrary)) return std::filesystem::canonical(modules / "hip");
  }
  throw MissingPart("wavemma's HIP runtime was not built. Install llvm-22-dev and libzstd-dev, and build again");
}

}  // namespace wavemma
