// A golden set on disk: a folder with manifest.json, the tensors, and exports as text. See docs/golden.md.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wavemma/support/json.h"
#include "wavemma/validation/golden/manifest.h"

namespace wavemma {

struct GoldenOutput {
  std::string folder;
  bool safetensors = false;            ///< One tensors.safetensors, in place of an npy file for each operand.
  bool cases = false;                  ///< Also cases.jsonl.
  std::string header;                  ///< If not empty, also a C header of this name, with `.h`.
  Json foreign_keys = Json::object();  ///< What a user has added to the manifest, to be written again.
};

/// Throws Error for what write_golden would refuse. Call it before a long computation.
void check_golden_output(const GoldenRecipe& recipe, const GoldenOutput& output);

/// Creates the folder if it is missing. A set that is already there is replaced, but no other file. Nothing changes on
/// disk unless every file could be written and `before_commit`, if given, does not throw. Returns the files' names.
std::vector<std::string> write_golden(const GoldenSet& set, const GoldenOutput& output,
                                      const std::function<void()>& before_commit = {});

struct StoredGolden {
  GoldenSet set;
  GoldenOutput output;              ///< What would write the same files again.
  std::vector<std::string> damage;  ///< A line for each file that is missing, unreadable, or not as recorded.
};

/// Whether the path is a folder, or names a manifest.
[[nodiscard]] bool names_a_golden_set(const std::string& path);

/// Takes the folder or its manifest. Throws Error if the manifest cannot be read.
[[nodiscard]] StoredGolden read_golden(const std::string& path);

/// The same for one who wants only the set. Throws Error for damage too.
[[nodiscard]] GoldenSet read_intact_golden(const std::string& path);

}  // namespace wavemma
