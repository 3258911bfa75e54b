#include "wavemma/io/tensors/npz.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "wavemma/io/files/zip.h"
#include "wavemma/io/tensors/npy.h"
#include "wavemma/support/text.h"

namespace wavemma {

Tensor read_npz(const InputFile& archive, const ChooseMember& choose) {
  constexpr std::string_view kExtension = ".npy";
  const std::vector<ZipMember> members = read_zip_directory(archive);
  std::vector<std::string> names;
  for (const ZipMember& member : members) {
    if (member.name.ends_with(kExtension)) names.push_back(member.name.substr(0, member.name.rfind('.')));
  }
  if (names.empty()) {
    archive.fail(
        "this is a zip archive without NumPy arrays, as .pt and .xlsx files are; save the array as npy, safetensors "
        "or CSV");
  }
  std::ranges::sort(names);
  const std::string name = choose(names);
  if (std::ranges::count(names, name) > 1) archive.fail(fmt::format("it holds {} twice", member_label(name)));
  const ZipMember& member = *std::ranges::find(members, name + std::string(kExtension), &ZipMember::name);
  InputFile file = open_zip_member(archive, member, fmt::format("{}:{}", archive.name(), excerpt(name)));
  return read_npy(file);
}

}  // namespace wavemma
