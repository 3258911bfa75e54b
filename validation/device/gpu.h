// An AMD GPU, through the HIP runtime of ROCm 5, 6 or 7. The runtime is loaded on first use; its headers are not
// needed.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/validation/device/launcher.h"

namespace wavemma {

struct GpuChoice {
  std::string runtime;             ///< The path of libamdhip64. If empty, it is searched for.
  std::optional<int> device;       ///< HIP's number. If absent, the first that fits is taken.
  const Target* target = nullptr;  ///< If null, any with matrix instructions fits.
};

/// What the runtime says of a device and of itself.
struct GpuInfo {
  int number = 0;
  std::string name;
  std::string architecture;        ///< With its features: `gfx942:sramecc+:xnack-`.
  const Target* target = nullptr;  ///< Null if the catalogue does not have it.
  std::string runtime;             ///< The library's path.
  int runtime_version = 0;         ///< (100 * major + minor) * 100000 + patch.
  int driver_version = 0;
  std::string system;  ///< The operating system's release, since the amdgpu driver is part of it.

  /// The newest that every release of this major version of ROCm loads, up to 5.
  [[nodiscard]] int code_object_version() const;
};

/// One line that names the device, the runtime and the driver.
[[nodiscard]] std::string to_string(const GpuInfo& info);

struct HipRuntime;

/// Every call of the runtime is checked. A failure throws Error with the function and HIP's name for the code.
class Gpu {
 public:
  /// Throws MissingPart if there is no runtime, or no GPU that fits.
  explicit Gpu(const GpuChoice& choice);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  [[nodiscard]] const GpuInfo& info() const { return info_; }

  /// Copies all buffers to the device, runs the kernel to its end, and copies back those that are not inputs. Of the
  /// options, the grid, the block and the dynamic LDS count. As in Kernel::launch, the module's variables start afresh.
  /// Throws Error for a kAddress, which means nothing on a GPU.
  void launch(const KernelModule& module, const Kernel& kernel, const LaunchOptions& options,
              const std::vector<KernelArgument>& arguments);

  /// The same without LLVM to read the code object: the arguments are laid out as a C struct of them is. It is loaded
  /// at its first use. The Gpu and the bytes must outlive the result.
  [[nodiscard]] Launcher launcher(const std::string& code_object);

  /// Unloads the code objects. The destructor does too, but cannot report a failure.
  void unload();

 private:
  void* module_of(const std::string& code_object);
  void run(const std::string& code_object, const KernelInfo& kernel, std::int64_t declared_bytes,
           const LaunchOptions& options, const std::vector<KernelArgument>& arguments);

  std::unique_ptr<const HipRuntime> hip_;
  GpuInfo info_;
  std::map<std::string, void*> modules_;  ///< By their bytes, which the runtime may go on reading.
};

}  // namespace wavemma
