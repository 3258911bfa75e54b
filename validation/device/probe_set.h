// Code objects for one target, and the folder that carries them to a machine with only ROCm. See docs/device.md.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wavemma/isa/operation.h"

namespace wavemma {

/// Of a folder's probes.json. It rises with any change that an older reader would misread, such as one to the probes'
/// parameters.
inline constexpr int kProbeFolderVersion = 1;

/// It holds either probes or one of the GEMM kernels.
struct ProbeObject {
  std::string bytes;
  std::vector<Operation> probes;
  std::string gemm;
};

struct ProbeSet {
  const Target* target = nullptr;
  int code_object_version = 5;
  std::vector<ProbeObject> objects;
  std::vector<Operation> omitted;  ///< Those with a probe_obstacle.

  /// Throws Error if the set has no probe for the operation.
  [[nodiscard]] const ProbeObject& object_with(const Operation& operation) const;
};

/// Compiles a probe for each of the target's operations that can have one, and the named GEMM kernels. Throws
/// MissingPart without clang and lld.
[[nodiscard]] ProbeSet build_probe_set(const Target& target, std::span<const Operation> operations,
                                       std::span<const std::string> gemms, int code_object_version);

/// Throws Error unless the folder is missing, is empty, or holds a probe set. Call it before a long build.
void check_probe_folder(const std::string& folder);

/// Replaces a set that is already there.
void write_probe_set(const ProbeSet& set, const std::string& folder);

/// Throws Error for a malformed or newer manifest, and for a code object that is not as recorded.
[[nodiscard]] ProbeSet read_probe_set(const std::string& folder);

}  // namespace wavemma
