#include "wavemma/validation/golden/folder.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>
#include <utility>

#include "wavemma/io/tensors/npy.h"
#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/golden/c_header.h"
#include "wavemma/validation/golden/corrections.h"
#include "wavemma/validation/golden/digest.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestFile = "manifest.json";
constexpr const char* kCaseFile = "cases.jsonl";
constexpr const char* kSafetensorsFile = "tensors.safetensors";

/// With the digests still empty.
SetFiles files_for(const GoldenRecipe& recipe, const GoldenOutput& output) {
  SetFiles files;
  for (const Operand operand : kGemmOperands) {
    if (!recipe.has(operand)) continue;
    files.tensors[operand] = output.safetensors ? kSafetensorsFile : fmt::format("{}.npy", name_of(operand));
  }
  if (output.cases) files.exports[kCaseFile];
  if (!output.header.empty()) files.exports[output.header + ".h"];
  return files;
}

GoldenOutput output_of(const SetFiles& files, const fs::path& folder) {
  GoldenOutput output{.folder = folder.string(), .safetensors = files.tensors.at(Operand::kD) == kSafetensorsFile};
  for (const auto& [name, digest] : files.exports) {
    if (name == kCaseFile) output.cases = true;
    if (name.ends_with(".h")) output.header = fs::path(name).stem();
  }
  return output;
}

std::set<std::string> names_of(const SetFiles& files) {
  std::set<std::string> names{kManifestFile};
  for (const auto& [operand, name] : files.tensors) names.insert(name);
  for (const auto& [name, digest] : files.exports) names.insert(name);
  return names;
}

Manifest read_manifest(const fs::path& path) {
  constexpr Index kLargest = 16 << 20;
  const std::string text = read_text_file(path.string(), kLargest);
  try {
    return parse_manifest(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{} cannot be read as a golden set's manifest: {}", path.string(), error.what()));
  }
}

/// The files of the set that is in the folder now.
std::set<std::string> files_of_older_set(const fs::path& folder) {
  return fs::exists(folder / kManifestFile) ? names_of(read_manifest(folder / kManifestFile).files)
                                            : std::set<std::string>();
}

/// The folder and those around it, as far as they do not exist; the innermost first.
std::vector<fs::path> missing_folders(fs::path folder) {
  std::vector<fs::path> missing;
  for (std::error_code error; fs::symlink_status(folder, error).type() == fs::file_type::not_found && !folder.empty();
       folder = folder.parent_path())
    missing.push_back(folder);
  return missing;
}

/// Uncommitted files by name.
using PendingFiles = std::map<std::string, OutputFile>;

PendingFiles write_files(const GoldenSet& set, const GoldenOutput& output) {
  PendingFiles pending;
  const auto open = [&](const std::string& name) -> OutputFile& {
    return pending.try_emplace(name, (fs::path(output.folder) / name).string()).first->second;
  };
  SetFiles files = files_for(set.recipe, output);
  std::vector<NamedTensor> named;
  for (const auto& [operand, name] : files.tensors) {
    named.push_back({std::string(name_of(operand)), &set[operand]});
    if (!output.safetensors) write_npy(open(name), set[operand]);
  }
  if (output.safetensors) write_safetensors(open(kSafetensorsFile), named);
  for (auto& [name, digest] : files.exports) {
    const std::string text = name == kCaseFile ? to_case_file(set) : to_c_header(set, output.header);
    digest = sha256(text);
    open(name).write(text);
  }
  open(kManifestFile).write(manifest_text(set, files, output.foreign_keys));
  for (auto& [name, file] : pending) file.flush();
  return pending;
}

Tensor read_recorded(const fs::path& path, Operand operand, const TensorRecord& record) {
  InputFile file(path.string());
  Tensor tensor = path.extension() == ".npy" ? read_npy(file) : read_safetensors(file, name_of(operand));
  if (tensor.shape != record.shape) {
    file.fail(fmt::format("{} is {}, not {}", name_of(operand), shape_text(tensor.shape), shape_text(record.shape)));
  }
  if (digest_of(tensor) != record.digest)
    file.fail(fmt::format("{} does not have its recorded digest", name_of(operand)));

  // Files have no type for some formats: they hold those as raw codes, and i4 as i8.
  const Format& format = *record.format;
  const Format& stand_in = format == kI4 ? kI8 : format == kXf32 ? kF32 : code_format(format);
  if (*tensor.format != format && *tensor.format != stand_in) {
    file.fail(fmt::format("{} is {}, not {}", name_of(operand), tensor.format->name, format.name));
  }
  if (format == kI4) {
    for (std::byte& code : tensor.bytes) code &= std::byte{0xf};
  }
  tensor.format = &format;
  tensor.untyped = false;
  return tensor;
}

void check_export(const fs::path& path, const std::string& digest) {
  InputFile file(path.string());
  if (sha256(file.read(file.remaining().value_or(0), "its text")) != digest)
    file.fail("it does not have its recorded digest");
}

}  // namespace

void check_golden_output(const GoldenRecipe& recipe, const GoldenOutput& output) try {
  const fs::path folder(output.folder);
  if (output.cases) check_has_cases(recipe);
  if (!output.header.empty()) check_header_name(output.header);
  if (folder.empty() || (fs::exists(folder) && !fs::is_directory(folder))) {
    throw Error(fmt::format("'{}' is not a folder; a golden set needs one", output.folder));
  }
  const std::set<std::string> replaceable = files_of_older_set(folder);
  for (const std::string& name : names_of(files_for(recipe, output))) {
    if (!fs::exists(folder / name) || replaceable.contains(name)) continue;
    throw Error(fmt::format("{} exists and belongs to no golden set; choose another folder", (folder / name).string()));
  }
} catch (const fs::filesystem_error& error) {
  throw Error(fmt::format("{}: cannot write: {}", output.folder, error.code().message()));
}

std::vector<std::string> write_golden(const GoldenSet& set, const GoldenOutput& output,
                                      const std::function<void()>& before_commit) {
  check_golden_output(set.recipe, output);
  const fs::path folder(output.folder);
  const std::set<std::string> older = files_of_older_set(folder);
  std::error_code error;
  const std::vector<fs::path> created = missing_folders(folder);
  fs::create_directories(folder, error);
  if (error) throw Error(fmt::format("{}: cannot create the folder: {}", output.folder, error.message()));
  try {
    PendingFiles pending = write_files(set, output);
    if (before_commit) before_commit();
    std::vector<std::string> names;
    for (auto& [name, file] : pending) {
      if (name == kManifestFile) continue;
      file.commit();
      names.push_back(name);
    }
    pending.at(kManifestFile).commit();
    names.emplace_back(kManifestFile);
    for (const std::string& name : older) {
      if (!pending.contains(name)) fs::remove(folder / name, error);
    }
    return names;
  } catch (...) {
    for (const fs::path& path : created) fs::remove(path, error);
    throw;
  }
}

bool names_a_golden_set(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error) || fs::path(path).filename() == kManifestFile;
}

StoredGolden read_golden(const std::string& path) {
  std::error_code unusable;  // Reading it says why.
  const fs::path manifest_path = fs::is_directory(path, unusable) ? fs::path(path) / kManifestFile : fs::path(path);
  const fs::path folder = manifest_path.has_parent_path() ? manifest_path.parent_path() : ".";
  const Manifest manifest = read_manifest(manifest_path);
  StoredGolden stored{
      .set = {.recipe = manifest.recipe, .evidence = manifest.evidence, .uncorrected = manifest.uncorrected},
      .output = output_of(manifest.files, folder)};
  stored.output.foreign_keys = manifest.foreign_keys;
  const auto noting_damage = [&](auto read) {
    try {
      read();
    } catch (const Error& error) {
      stored.damage.emplace_back(error.what());
    }
  };
  for (const auto& record : manifest.tensors) {
    const Operand operand = record.first;
    Tensor& tensor = operand == Operand::kD ? stored.set.d : stored.set.inputs[operand];
    noting_damage([&] { tensor = read_recorded(folder / manifest.files.tensors.at(operand), operand, record.second); });
  }
  for (const auto& record : manifest.files.exports)
    noting_damage([&] { check_export(folder / record.first, record.second); });
  return stored;
}

GoldenSet read_intact_golden(const std::string& path) {
  StoredGolden stored = read_golden(path);
  if (!stored.damage.empty()) throw Error("the golden set is damaged: " + stored.damage.front());
  if (predates_correction(stored.set)) {
    stored.set.evidence.add_note(
        "the set is older than a correction of its arithmetic; `wavemma golden --check` says whether D changes");
  }
  return std::move(stored.set);
}

}  // namespace wavemma
