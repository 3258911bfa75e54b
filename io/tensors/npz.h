// NumPy's .npz files: a zip archive with an npy file for each array.
#pragma once

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/tensors/members.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// Reads only the chosen array. Names are as in NumPy, without `.npy`.
[[nodiscard]] Tensor read_npz(const InputFile& archive, const ChooseMember& choose);

}  // namespace wavemma
