// What must hold between the files of one command line, whatever the command.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/cli/usage/command.h"

namespace wavemma {

struct NamedFile {
  std::string_view option;
  std::string path;
  bool is_output = false;
};

/// Those of the options that have a FileUse. Throws Error for an empty name, and for text that would replace a
/// checkpoint.
[[nodiscard]] std::vector<NamedFile> files_of(const Command& command, const Arguments& arguments);

/// Throws Error if an output, or standard output, would overwrite an input, or if standard input is named twice.
void guard_files(std::span<const NamedFile> files);

}  // namespace wavemma
