// A checkpoint in several safetensors files. Its model.safetensors.index.json says which file holds each tensor.
#pragma once

#include <set>
#include <string>

#include "wavemma/io/files/input_file.h"
#include "wavemma/io/tensors/members.h"
#include "wavemma/io/tensors/tensor.h"

namespace wavemma {

/// Opens only the shard of the chosen tensor, in the folder of the index.
[[nodiscard]] Tensor read_sharded_safetensors(InputFile& index, const ChooseMember& choose);

/// The paths of all the shards.
[[nodiscard]] std::set<std::string> shard_paths(InputFile& index);

}  // namespace wavemma
