// What must hold between the files of one command line, whatever the command.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace wavemma {

/// What an option does with the file that it names.
enum class FileUse {
  kNone,
  kRead,
  kReadTensor,  ///< The name may have a suffix, as in `a.bin:bf16:64x64`.
  kReadStored,  ///< That, or a folder that wavemma wrote: a golden set, or probes.
  kWrite,
  kWriteTensor,
};

struct NamedFile {
  std::string_view option;
  std::string path;
  bool is_output = false;
};

/// Adds those that an option's value names. Throws Error for an empty name, and for text that would replace a
/// checkpoint.
void add_files(std::string_view option, FileUse use, const std::string& text, std::vector<NamedFile>& files);

/// Throws Error if an output, or standard output, would overwrite an input, or if standard input is named twice.
void guard_files(std::span<const NamedFile> files);

}  // namespace wavemma
