// Files that may be absent, or be changed by another process at any time. Nothing here throws for that.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

struct FileStamp {
  std::string identity;  ///< Inode, size and times. Any write changes it, but for one in the same tick of the clock.
  std::chrono::system_clock::time_point changed;  ///< The inode's time, which no program can set.
};

[[nodiscard]] bool is_present(const std::filesystem::path& path);
[[nodiscard]] std::optional<FileStamp> stamp_of(const std::filesystem::path& path);
/// Nothing unless it is a regular file that can be read.
[[nodiscard]] std::optional<std::string> content_of(const std::filesystem::path& path);
/// The paths in a folder, sorted.
[[nodiscard]] std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// A reader sees the old file or the whole new one. Makes the folders, and returns whether it could write.
bool replace_file(const std::filesystem::path& path, std::string_view content);
/// Sets the time of modification, by which the cache evicts.
void mark_as_used(const std::filesystem::path& path);

}  // namespace wavemma
