#include "wavemma/io/tensors/overwriting.h"

#include <fmt/core.h>

#include <filesystem>
#include <vector>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/files/zip.h"
#include "wavemma/io/tensors/safetensors.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

std::vector<std::string> stored_tensor_names(InputFile& file) try {
  return looks_like_safetensors(file) ? read_safetensors_names(file) : std::vector<std::string>();
} catch (const Error&) {
  // Raw data can begin like safetensors.
  if (file.name().ends_with(".safetensors")) throw;
  return {};
}

}  // namespace

void protect_other_tensors(std::string_view path, const std::set<std::string>& written) {
  constexpr std::string_view kAdvice = "choose another file, or delete this one";
  if (std::error_code error; path == "-" || !std::filesystem::is_regular_file(path, error)) return;
  InputFile file(path);
  if (looks_like_zip(file)) {
    file.fail(fmt::format("writing it would lose a zip archive, such as a PyTorch checkpoint; {}", kAdvice));
  }
  for (const std::string& name : stored_tensor_names(file)) {
    if (!written.contains(name))
      file.fail(fmt::format("writing it would lose its {}; {}", member_label(name), kAdvice));
  }
}

}  // namespace wavemma
