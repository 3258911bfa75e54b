#include "tools/cli/tensor_output.h"

#include <filesystem>

#include "tools/cli/progress.h"
#include "wavemma/io/tensor_file.h"

namespace wavemma {

void check_tensor_output(const std::string& spec) {
  // Opening a named pipe twice would end its reader's input.
  std::error_code error;
  if (!std::filesystem::is_fifo(output_path(spec), error)) (void)open_tensor_output(spec);
}

bool is_standard_output(const std::string& spec) {
  const std::string path = output_path(spec);
  return path == "-" || path == "/dev/stdout";
}

void save_tensors(const std::vector<TensorOutput>& outputs) {
  const WritingFiles writing;
  std::vector<OutputFile> files;
  for (const TensorOutput& output : outputs) {
    OutputFile& file = files.emplace_back(open_tensor_output(output.spec));
    write_tensor(file, output.spec, output.tensor);
    file.flush();
  }
  WritingFiles::before_commit();
  for (OutputFile& file : files) file.commit();
}

}  // namespace wavemma
