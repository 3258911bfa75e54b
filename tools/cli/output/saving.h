// The files that a command saves: all of them, or none if one fails or the user interrupts.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wavemma/io/files/output_file.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// Throws Error unless the specs can be written, so that a long computation is not in vain.
void check_tensor_outputs(std::span<const std::string> specs);

/// By any name, such as `-`, `/dev/fd/1`, or that of the file which the shell opened for it.
[[nodiscard]] bool is_standard_output(const std::string& spec);

struct TensorOutput {
  std::string spec;
  const Tensor& tensor;
};

void save_tensors(const std::vector<TensorOutput>& outputs);

struct TextOutput {
  OutputFile& file;
  std::string text;
};

void save_texts(const std::vector<TextOutput>& outputs);

}  // namespace wavemma
