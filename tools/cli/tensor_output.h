// Tensors that a command saves together.
#pragma once

#include <string>
#include <vector>

#include <span>
#include "wavemma/io/tensor.h"

namespace wavemma {

/// Throws Error unless the spec can be written, so that a long computation is not in vain.
void check_tensor_output(const std::string& spec);

/// The same for outputs that may share a safetensors file.
void check_tensor_outputs(std::span<const std::string> specs);

[[nodiscard]] bool is_standard_output(const std::string& spec);

struct TensorOutput {
  std::string spec;
  const Tensor& tensor;
};

/// All of them, or none if one fails or the user interrupts.
void save_tensors(const std::vector<TensorOutput>& outputs);

}  // namespace wavemma
