// NumPy's .npy files, versions 1 to 3, and its .npz files: a zip archive with an npy file for each array.
#pragma once

#include <string_view>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/io/tensors/members.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Takes either memory order and either byte order. bool becomes i8. NumPy saves the types of ml_dtypes without
/// their names, so they come out untyped, except bfloat16 and float8_e5m2.
[[nodiscard]] Tensor read_npy(InputFile& file);

/// Formats that NumPy has are saved as themselves, xf32 as float32 and i4 as int8. All others are saved as raw codes in
/// uint8 or uint16, and a comment in the header records a floating-point format. The caller commits the file.
void write_npy(OutputFile& file, const Tensor& tensor);

/// Reads only the chosen array. Names are as in NumPy, without `.npy`.
[[nodiscard]] Tensor read_npz(const InputFile& archive, const ChooseMember& choose);

}  // namespace wavemma
