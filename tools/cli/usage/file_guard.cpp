#include "tools/cli/usage/file_guard.h"

#include <fmt/core.h>

#include <filesystem>

#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Adds what wavemma keeps in the folder of a golden set or of probes. `path` may also be the set's manifest.
void add_stored_files(std::string_view option, const std::filesystem::path& path, std::vector<NamedFile>& files) {
  std::error_code not_a_folder;
  const std::filesystem::path folder = path.filename() == "manifest.json" ? ("." / path).parent_path() : path;
  for (const auto& entry : std::filesystem::directory_iterator(folder, not_a_folder)) {
    const std::filesystem::path& file = entry.path();
    if (file.filename() == "manifest.json" || file.filename() == "probes.json" || file.extension() == ".npy" ||
        file.extension() == ".safetensors" || file.extension() == ".co") {
      files.push_back({option, file.string()});
    }
  }
}

void guard_input(const NamedFile& input, std::span<const NamedFile> files) {
  const std::string path = input.path == "-" ? "/dev/stdin" : input.path;
  // After `>` it is too late, but an empty result would hide that. After `>>` a case file would grow without end.
  if (same_file("/dev/stdout", path)) {
    throw Error(
        fmt::format("standard output goes into the input {} ({}); send it to another file", input.option, input.path));
  }
  for (const NamedFile& other : files) {
    if (other.is_output && same_file(other.path, path)) {
      throw Error(fmt::format("writing {} would overwrite the input {} ({}); choose another file", other.path,
                              input.option, input.path));
    }
    if (!other.is_output && &other != &input && other.path == "-" && input.path == "-") {
      throw Error(fmt::format("{} and {} both read standard input, which can be read once; give one a file",
                              input.option, other.option));
    }
  }
}

}  // namespace

void add_files(std::string_view option, FileUse use, const std::string& text, std::vector<NamedFile>& files) {
  if (use != FileUse::kNone && text.empty()) throw Error(fmt::format("{} is empty", option));
  switch (use) {
    case FileUse::kNone:
      return;
    case FileUse::kRead:
      return files.push_back({option, text});
    case FileUse::kReadStored:
      add_stored_files(option, text, files);
      [[fallthrough]];
    case FileUse::kReadTensor:
      for (const std::string& path : input_paths(text)) files.push_back({option, path});
      return;
    case FileUse::kWrite:
      protect_other_tensors(text);
      return files.push_back({option, text, true});
    case FileUse::kWriteTensor:
      return files.push_back({option, output_path(text), true});
  }
}

void guard_files(std::span<const NamedFile> files) {
  for (const NamedFile& file : files) {
    if (!file.is_output) guard_input(file, files);
  }
}

}  // namespace wavemma
