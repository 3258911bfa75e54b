#include "tools/cli/file_guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "wavemma/io/tensor_file.h"
#include "wavemma/isa/error.h"

namespace wavemma {
namespace {

struct NamedFile {
  std::string_view option;
  std::string path;
  bool is_output = false;
};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::vector<NamedFile> files_of(const Command& command, const Arguments& arguments) {
  std::vector<NamedFile> files;
  for (const Option& option : command.options) {
    const std::string_view kind = option.is_positional() ? option.name : option.value;
    const bool is_tensor = is_among(kind, {"TENSOR", "INPUT", "GOT", "EXPECTED"});
    if (!is_tensor && !is_among(kind, {"FILE", "FILE.svg", "FOLDER", "MODEL", "LAYOUT"})) continue;
    const bool is_output = is_among(option.name, {"--output", "--scales", "--heat-map", "--deciding-cases"});
    for (const std::string& text : arguments.texts(option.name)) {
      if (text.empty()) throw Error(fmt::format("{} is empty", option.name));
      files.push_back({option.name, !is_tensor ? text : is_output ? output_path(text) : input_path(text), is_output});
    }
  }
  return files;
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

void guard_files(const Command& command, const Arguments& arguments) {
  const std::vector<NamedFile> files = files_of(command, arguments);
  for (const NamedFile& file : files) {
    if (!file.is_output) guard_input(file, files);
  }
}

}  // namespace wavemma
