// Reading files, pipes and standard input, without trusting the sizes that their headers claim.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wavemma/support/bytes.h"

namespace wavemma {

inline constexpr std::int64_t kMaxTextBytes = std::int64_t{512} << 20;

/// A file read once from front to back. Every failure is an Error that names the file; `what` says in it which part
/// was being read ("the header").
class InputFile {
 public:
  /// `-` is standard input.
  explicit InputFile(std::string_view path);
  /// Fills its argument, and returns how much of it: less only at the end.
  using Source = std::function<std::size_t(std::span<std::byte>)>;
  /// `size` bytes that are no file of their own, such as a member of an archive.
  InputFile(std::string name, std::int64_t size, Source source);

  /// The path, or "standard input".
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The bytes still unread. Not known for a pipe.
  [[nodiscard]] std::optional<std::int64_t> remaining() const { return remaining_; }

  /// The next `count` bytes, fewer at the end of the file. They stay unread; the view lasts until the next call.
  [[nodiscard]] std::string_view peek(std::int64_t count);
  /// Throws unless `count` more bytes exist. To know that, a pipe has to be read ahead into memory.
  void require(std::int64_t count, std::string_view what);
  /// Exactly `count` bytes.
  [[nodiscard]] Bytes read(std::int64_t count, std::string_view what);
  void skip(std::int64_t count, std::string_view what);
  /// Throws if anything follows `what`.
  void expect_end(std::string_view what);

  /// All the rest, through decode_text. Throws if it is more than `limit` bytes.
  [[nodiscard]] std::string read_text(std::int64_t limit = kMaxTextBytes);

  /// Throws Error("NAME: cause").
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::size_t read_from_file(void* destination, std::size_t count);
  std::size_t read_some(std::span<std::byte> destination);
  [[nodiscard]] Bytes read_on_threads(std::int64_t count, std::string_view what);
  [[noreturn]] void fail_short(std::int64_t needed, std::int64_t found, std::string_view what) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Source source_;  ///< In place of `file_`.
  std::optional<std::int64_t> remaining_;
  std::string ahead_;  ///< Peeked at. Those from `ahead_used_` on are unread.
  std::size_t ahead_used_ = 0;
};

/// UTF-8 with `\n` line ends, from UTF-8 or UTF-16 with or without a byte-order mark, and with any line ends.
/// Throws Error, naming `source`, for binary data.
[[nodiscard]] std::string decode_text(std::string bytes, std::string_view source);

/// A whole text file, or standard input for `-`, through decode_text.
[[nodiscard]] std::string read_text_file(std::string_view path, std::int64_t limit = kMaxTextBytes);

}  // namespace wavemma
