// Tensors in files of any kind, named as on the command line. See docs/tensor-files.md.
//
//   a.npy    model.safetensors:NAME    arrays.npz:NAME    a.bin:bf16:64x64    a.csv    codes.txt:hex    -
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/files/output_file.h"
#include "wavemma/io/tensors/tensor.h"
#include "wavemma/io/text/text_matrix.h"

namespace wavemma {

/// npy, npz and safetensors are also known by their content. `:FORMAT` says what raw codes are (and rounds decimals),
/// and `:SHAPE` is checked, or given to a single row or column. Codes that wavemma saved come with their format.
[[nodiscard]] Tensor read_tensor(std::string_view spec, ReadOptions options = {});

/// Whether an argument is meant as a file rather than as numbers: it is `-`, or exists, or is spelled like a file name.
[[nodiscard]] bool names_a_file(std::string_view spec);

/// read_tensor for an argument that names a file, and otherwise parse_text_matrix, which calls it `source_name`.
[[nodiscard]] Tensor read_tensor_or_text(std::string_view argument, std::string_view source_name,
                                         ReadOptions options = {});

/// The extension chooses the kind of file. Without one it is npy, and `-` is text. A `:FORMAT` or `:SHAPE` must be the
/// tensor's own: nothing is converted. A file that holds other tensors is not replaced.
void write_tensor(std::string_view spec, const Tensor& tensor);

/// The same in steps, so that a bad spec or path fails before a long computation: open, write, then file.commit().
[[nodiscard]] OutputFile open_tensor_output(std::string_view spec);
void write_tensor(OutputFile& file, std::string_view spec, const Tensor& tensor);

/// Several specs of one file, such as `q.safetensors:values` and `q.safetensors:scales`. Throws Error unless it is a
/// safetensors file and each has a name of its own.
[[nodiscard]] OutputFile open_shared_output(std::span<const std::string> specs);
/// The name under which a spec saves its tensor in a safetensors file.
[[nodiscard]] std::string output_tensor_name(std::string_view spec);

/// The spec that reads the same raw codes as codes of `format`.
[[nodiscard]] std::string spec_with_format(std::string_view spec, const Format& format);

/// The file that a spec reads, or writes.
[[nodiscard]] std::string input_path(std::string_view spec);
[[nodiscard]] std::string output_path(std::string_view spec);

/// Every file that a spec may read: for the index of a checkpoint, its shards too.
[[nodiscard]] std::vector<std::string> input_paths(std::string_view spec);

/// Whether writing the one would replace the file that the other reads.
[[nodiscard]] bool overwrites(std::string_view output_spec, std::string_view input_spec);

/// Throws Error if the file is a checkpoint or an archive, so that replacing it would lose more than the tensors that
/// are `written` again. `model.safetensors:extra` reads as if it added a tensor, but a file is always written whole.
void protect_other_tensors(std::string_view path, const std::set<std::string>& written = {});

}  // namespace wavemma
