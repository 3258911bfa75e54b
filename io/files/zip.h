// Reading zip archives, as far as NumPy writes them: members are stored or deflated, and may exceed 4 GiB.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavemma/io/files/input_file.h"

namespace wavemma {

struct ZipMember {
  std::string name;
  bool encrypted = false;
  int method = 0;
  std::uint32_t crc = 0;
  std::int64_t packed_size = 0;
  std::int64_t size = 0;
  std::int64_t header_offset = 0;
};

[[nodiscard]] bool looks_like_zip(InputFile& file);

/// The directory is at the archive's end, so the file is opened again by its name. Throws Error for a pipe.
[[nodiscard]] std::vector<ZipMember> read_zip_directory(const InputFile& archive);

/// The member's content, unpacked as it is read. Reading its last byte checks its CRC. `name` is for messages.
[[nodiscard]] InputFile open_zip_member(const InputFile& archive, const ZipMember& member, const std::string& name);

}  // namespace wavemma
