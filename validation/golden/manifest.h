// A golden set's manifest.json. Every later release must read what this writes: add keys, and never change one.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/support/json.h"
#include "wavemma/validation/golden/golden.h"

namespace wavemma {

/// Rises only with a change that an older reader would misread.
inline constexpr int kManifestVersion = 1;

/// The files beside a manifest.
struct SetFiles {
  /// Where each operand is: `a.npy`, or a safetensors file with a tensor of the operand's name.
  std::map<Operand, std::string> tensors;
  std::map<std::string, std::string> exports;  ///< The SHA-256 of each text file, by its name.
};

struct TensorRecord {
  const Format* format = nullptr;
  std::vector<Index> shape;
  std::string digest;
};

struct Manifest {
  GoldenRecipe recipe;
  Evidence evidence;
  std::optional<Datapath> uncorrected;  ///< As in a GoldenSet.
  std::map<Operand, TensorRecord> tensors;
  SetFiles files;
  Json foreign_keys = Json::object();  ///< The top-level members that wavemma does not write.
};

/// Adds `target`, `instruction`, `wave`, `modifiers`, `mode` and `arithmetic` to an object; for a model from a file,
/// also the whole of it as `arithmetic_model`.
void set_datapath(Json& object, const Datapath& datapath);
/// Adds `size`, `schedule` and `epilogue`.
void set_gemm(Json& object, const Datapath& datapath, const GemmSize& size, const GemmOptions& options,
              const Format& d);

/// Indented JSON.
[[nodiscard]] std::string manifest_text(const GoldenSet& set, const SetFiles& files,
                                        const Json& foreign_keys = Json::object());

/// Ignores keys that it does not know. Throws Error for anything else, and for a newer version.
[[nodiscard]] Manifest parse_manifest(std::string_view text);

}  // namespace wavemma
