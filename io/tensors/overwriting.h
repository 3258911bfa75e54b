#pragma once

#include <set>
#include <string>
#include <string_view>

namespace wavemma {

/// Throws Error if the file is a checkpoint or an archive, so that replacing it would lose more than the tensors that
/// are `written` again. `model.safetensors:extra` reads as if it added a tensor, but a file is always written whole.
void protect_other_tensors(std::string_view path, const std::set<std::string>& written = {});

}  // namespace wavemma
