// The safetensors format: a JSON header that names the tensors, then their bytes.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/io/tensors/members.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// Whether the unread part of the file starts as safetensors do.
[[nodiscard]] bool looks_like_safetensors(InputFile& file);

/// The names of the file's tensors, sorted.
[[nodiscard]] std::vector<std::string> read_safetensors_names(InputFile& file);

/// Reads the header and this one tensor. The name may be empty if there is no other. F4 is unpacked, low nibble first,
/// and BOOL becomes i8.
[[nodiscard]] Tensor read_safetensors(InputFile& file, std::string_view name = {});
[[nodiscard]] Tensor read_safetensors(InputFile& file, const ChooseMember& choose);

struct NamedTensor {
  std::string name;
  const Tensor* tensor = nullptr;
};

/// xf32 is saved as F32, i4 as I8, and e2m1 as packed F4 if its rows fill whole bytes. Whatever else has no dtype is
/// saved as raw codes in U8, and the metadata records a floating-point format. The caller commits the file.
void write_safetensors(OutputFile& file, std::span<const NamedTensor> tensors,
                       const std::map<std::string, std::string>& metadata = {});

// A checkpoint may be in several files. Its model.safetensors.index.json says which file holds each tensor.

/// Opens only the shard of the chosen tensor, in the folder of the index.
[[nodiscard]] Tensor read_sharded_safetensors(InputFile& index, const ChooseMember& choose);

/// The paths of all the shards.
[[nodiscard]] std::set<std::string> shard_paths(InputFile& index);

}  // namespace wavemma
