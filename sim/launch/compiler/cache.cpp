#include "wavemma/sim/launch/compiler/cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <system_error>
#include <vector>

#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/support/sha256.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHashDigits = 64;
/// One for each first digit of a key. A store has to list only one of them.
constexpr int kShards = 16;
/// Another version of wavemma may still use its own headers.
constexpr std::chrono::days kUnusedHeadersStay{30};

/// Undoes append_field. Empty if the text is no list of fields.
std::vector<std::string_view> fields_of(std::string_view text) {
  std::vector<std::string_view> fields;
  while (!text.empty()) {
    std::size_t size = 0;
    const std::size_t start = std::from_chars(text.data(), text.data() + text.size(), size).ptr - text.data() + 1;
    if (start > text.size() || size > text.size() - start) return {};
    fields.push_back(text.substr(start, size));
    text.remove_prefix(start + size);
  }
  return fields;
}

/// Leaves `newest`, and as many of the most recently used files beside it as fit.
void evict_beside(const fs::path& newest, std::uintmax_t most_bytes) {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::path& path : entries_of(newest.parent_path())) {
    files.emplace_back(path == newest ? fs::file_time_type::max() : fs::last_write_time(path, error), path);
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [time, path] : files) {
    const std::uintmax_t size = fs::file_size(path, error);
    total += error ? 0 : size;
    if (total > most_bytes && path != newest) fs::remove(path, error);
  }
}

void remove_unused_headers(const fs::path& parent) {
  for (const fs::path& folder : entries_of(parent)) {
    std::error_code error;
    const fs::file_time_type used = fs::last_write_time(folder, error);
    if (error || folder.filename().string().size() != kHashDigits) continue;
    if (used + kUnusedHeadersStay < fs::file_time_type::clock::now()) fs::remove_all(folder, error);
  }
}

}  // namespace

void append_field(std::string& text, std::string_view field) {
  text.append(fmt::format("{}:", field.size())).append(field);
}

std::optional<CodeCache> CodeCache::open() {
  if (const char* const chosen = std::getenv("WAVEMMA_CACHE")) {
    return *chosen == '\0' ? std::nullopt : std::optional(CodeCache(chosen));
  }
  if (const fs::path parent = environment("XDG_CACHE_HOME"); parent.is_absolute()) return CodeCache(parent / "wavemma");
  if (const fs::path home = environment("HOME"); home.is_absolute()) return CodeCache(home / ".cache/wavemma");
  return std::nullopt;
}

CodeCache::CodeCache(fs::path folder, std::uintmax_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {
  if (folder_.is_relative()) folder_ = fs::absolute(folder_);
}

fs::path CodeCache::entry_path(const std::string& key) const { return folder_ / "code" / key.substr(0, 1) / key; }

// An entry is a checksum, then these fields: the key, the machine code, the IR, and three for each dependency.
std::optional<CompiledCode> CodeCache::find(const std::string& key) const {
  const std::string entry = content_of(entry_path(key)).value_or("");
  if (entry.size() < kHashDigits) return std::nullopt;
  const std::string_view body = std::string_view(entry).substr(kHashDigits);
  if (!entry.starts_with(sha256(body))) return std::nullopt;
  const std::vector<std::string_view> fields = fields_of(body);
  if (fields.empty() || fields.size() % 3 != 0 || fields[0] != key) return std::nullopt;
  for (std::size_t at = 3; at < fields.size(); at += 3) {
    if (!still_holds({std::string(fields[at]), std::string(fields[at + 1]), std::string(fields[at + 2])})) {
      return std::nullopt;
    }
  }
  mark_as_used(entry_path(key));
  return CompiledCode{.machine_code = std::string(fields[1]), .ir = std::string(fields[2])};
}

void CodeCache::store(const std::string& key, const CompiledCode& code,
                      std::span<const Dependency> dependencies) const {
  std::string body;
  for (const std::string* field : {&key, &code.machine_code, &code.ir}) append_field(body, *field);
  for (const auto& [path, hash, identity] : dependencies) {
    for (const std::string* field : {&path, &hash, &identity}) append_field(body, *field);
  }
  if (replace_file(entry_path(key), sha256(body) + body)) evict_beside(entry_path(key), most_bytes_ / kShards);
}

std::optional<fs::path> CodeCache::unpack(std::span<const EmbeddedFile> files) const {
  std::string all;
  for (const EmbeddedFile& file : files) {
    append_field(all, file.name);
    append_field(all, file.text);
  }
  fs::path folder = folder_ / "headers" / sha256(all);
  if (!is_present(folder)) remove_unused_headers(folder.parent_path());
  mark_as_used(folder);
  for (const EmbeddedFile& file : files) {
    const fs::path path = folder / file.name;
    if (content_of(path) != file.text && !replace_file(path, file.text)) return std::nullopt;
  }
  return folder;
}

}  // namespace wavemma
