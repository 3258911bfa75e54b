#include "tools/cli/usage/file_guard.h"

#include <fmt/core.h>

#include <filesystem>

#include "wavemma/io/tensors/overwriting.h"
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

void add_files(const Option& option, const std::string& text, std::vector<NamedFile>& files) {
  if (text.empty()) throw Error(fmt::format("{} is empty", option.name));
  switch (option.file) {
    case FileUse::kNone:
      return;
    case FileUse::kRead:
      return files.push_back({option.name, text});
    case FileUse::kReadStored:
      add_stored_files(option.name, text, files);
      [[fallthrough]];
    case FileUse::kReadTensor:
      for (const std::string& path : input_paths(text)) files.push_back({option.name, path});
      return;
    case FileUse::kWrite:
      protect_other_tensors(text);
      return files.push_back({option.name, text, true});
    case FileUse::kWriteTensor:
      return files.push_back({option.name, output_path(text), true});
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

std::vector<NamedFile> files_of(const Command& command, const Arguments& arguments) {
  std::vector<NamedFile> files;
  for (const Option& option : command.options) {
    if (option.file == FileUse::kNone) continue;
    for (const std::string& text : arguments.texts(option.name)) add_files(option, text, files);
  }
  return files;
}

void guard_files(std::span<const NamedFile> files) {
  for (const NamedFile& file : files) {
    if (!file.is_output) guard_input(file, files);
  }
}

}  // namespace wavemma
