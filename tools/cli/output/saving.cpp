#include "tools/cli/output/saving.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "tools/cli/output/progress.h"
#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/io/tensors/tensor_file.h"

namespace wavemma {
namespace {

/// The places in `specs` of those that write each file.
std::vector<std::vector<std::size_t>> by_file(std::span<const std::string> specs) {
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t at = 0; at < specs.size(); ++at) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<std::size_t>& places) {
      return same_file(output_path(specs[places.front()]), output_path(specs[at]));
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(at);
  }
  return groups;
}

OutputFile open_shared(std::span<const std::string> specs, std::span<const std::size_t> places) {
  std::vector<std::string> own;
  for (const std::size_t at : places) own.push_back(specs[at]);
  return open_shared_output(own);
}

void check_tensor_output(const std::string& spec) {
  // Opening a named pipe twice would end its reader's input.
  std::error_code error;
  if (!std::filesystem::is_fifo(output_path(spec), error)) (void)open_tensor_output(spec);
}

}  // namespace

void check_tensor_outputs(std::span<const std::string> specs) {
  for (const std::vector<std::size_t>& places : by_file(specs)) {
    places.size() == 1 ? check_tensor_output(specs[places.front()]) : (void)open_shared(specs, places);
  }
}

bool is_standard_output(const std::string& spec) {
  const std::string path = output_path(spec);
  if (path == "-" || path == "/dev/stdout") return true;
  struct stat named{};
  struct stat standard{};
  // Sending both to /dev/null does not mix them.
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 && !S_ISCHR(named.st_mode) &&
         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

void save_tensors(const std::vector<TensorOutput>& outputs) {
  const WritingFiles writing;
  std::vector<OutputFile> files;
  std::vector<std::string> specs(outputs.size());
  std::ranges::transform(outputs, specs.begin(), &TensorOutput::spec);
  for (const std::vector<std::size_t>& places : by_file(specs)) {
    if (const TensorOutput& output = outputs[places.front()]; places.size() == 1) {
      write_tensor(files.emplace_back(open_tensor_output(output.spec)), output.spec, output.tensor);
    } else {
      std::vector<NamedTensor> named;
      named.reserve(places.size());
      for (const std::size_t at : places) named.push_back({output_tensor_name(specs[at]), &outputs[at].tensor});
      write_safetensors(files.emplace_back(open_shared(specs, places)), named);
    }
    files.back().flush();
  }
  WritingFiles::before_commit();
  for (OutputFile& file : files) file.commit();
}

void save_texts(const std::vector<TextOutput>& outputs) {
  const WritingFiles writing;
  for (const auto& [file, text] : outputs) {
    file.write(text);
    file.flush();
  }
  WritingFiles::before_commit();
  for (const TextOutput& output : outputs) output.file.commit();
}

}  // namespace wavemma
