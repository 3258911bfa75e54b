// Compiled code, kept between processes. Any number of them may use the cache at once, and none of its failures shows.
//
//     code/3/3f9c...     an entry, named by its key
//     headers/b27e.../   the built-in headers, named by their hash
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/compiler/dependencies.h"

namespace wavemma {

/// Adds a field with its length, so that different lists of fields never give the same text.
void append_field(std::string& text, std::string_view field);

class CodeCache {
 public:
  static constexpr std::uintmax_t kUsualBytes = std::uintmax_t{512} << 20;

  /// The one that the environment chooses, if any.
  [[nodiscard]] static std::optional<CodeCache> open();
  explicit CodeCache(std::filesystem::path folder, std::uintmax_t most_bytes = kUsualBytes);

  /// `key` is a hash in hex. Nothing if the entry is absent or damaged, or if a dependency has changed.
  [[nodiscard]] std::optional<CompiledCode> find(const std::string& key) const;
  /// Makes room by evicting the entries that were used longest ago.
  void store(const std::string& key, const CompiledCode& code, std::span<const Dependency> dependencies) const;

  /// A folder that holds the files, which are written if they are absent or damaged. Nothing if that fails.
  [[nodiscard]] std::optional<std::filesystem::path> unpack(std::span<const EmbeddedFile> files) const;

 private:
  std::filesystem::path entry_path(const std::string& key) const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
};

}  // namespace wavemma
