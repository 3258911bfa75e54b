// The values of `--arg`.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/output/saving.h"
#include "tools/cli/usage/file_guard.h"
#include "wavemma/sim/launch/kernel_argument.h"

namespace wavemma {

/// Reads the inputs, and checks that the outputs can be written. It owns the buffers' memory.
class LaunchArguments {
 public:
  /// `kernel_file` is only for guard_files.
  LaunchArguments(std::span<const std::string> texts, const std::string& kernel_file);

  [[nodiscard]] const std::vector<KernelArgument>& arguments() const { return arguments_; }
  [[nodiscard]] const std::vector<TensorOutput>& outputs() const { return outputs_; }
  /// Whether saving it replaces a file that an `inout:` read.
  [[nodiscard]] bool replaces_input(const TensorOutput& output) const;
  /// Of one of the arguments' buffers.
  [[nodiscard]] std::span<const Index> shape_of(const KernelArgument& buffer) const;

 private:
  KernelArgument parse(std::string_view text);
  KernelArgument add_input(std::string_view spec);
  KernelArgument add_output(std::string_view spec);
  KernelArgument add_inout(std::string_view specs);
  KernelArgument add_bytes(std::string_view hex);
  void save_last_tensor_as(std::string_view spec);

  std::deque<Tensor> tensors_;
  std::vector<NamedFile> files_;
  std::vector<TensorOutput> outputs_;
  std::vector<std::string> replaced_inputs_;
  std::vector<KernelArgument> arguments_;
};

}  // namespace wavemma
