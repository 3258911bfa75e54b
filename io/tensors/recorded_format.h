// Formats that a kind of file has no type for are stored as unsigned codes, with the format's name recorded elsewhere.
#pragma once

#include <string_view>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// Gives codes the format that their file records. Throws Error if it is unknown, or they cannot be its codes.
void apply_recorded_format(const InputFile& file, std::string_view format_name, Tensor& codes);

/// If the file lies in a golden set whose manifest has these very codes, gives them the manifest's format. `member` is
/// the tensor's name in the file, if it has one.
void apply_golden_format(const InputFile& file, std::string_view member, Tensor& tensor);

}  // namespace wavemma
