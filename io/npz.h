// NumPy's .npz files: a zip archive with an npy file for each array.
#pragma once

#include "wavemma/io/input_file.h"
#include "wavemma/io/members.h"
#include "wavemma/io/tensor.h"

namespace wavemma {

/// Reads only the chosen array. Names are as in NumPy, without `.npy`.
[[nodiscard]] Tensor read_npz(const InputFile& archive, const ChooseMember& choose);

}  // namespace wavemma
