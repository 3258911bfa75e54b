// Choosing one tensor of a file that holds several.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "wavemma/io/files/input_file.h"

namespace wavemma {

/// Gets the sorted names of a file's tensors, and returns the one to read.
using ChooseMember = std::function<std::string(std::span<const std::string> names)>;

/// `name`, or the only one if it is empty. Otherwise throws Error, with the nearest names.
[[nodiscard]] std::string find_member(const InputFile& file, std::span<const std::string> names, std::string_view name);

/// `tensor 'NAME'`, for a message.
[[nodiscard]] std::string member_label(std::string_view name);

}  // namespace wavemma
