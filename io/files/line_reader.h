// Text a line at a time, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavemma {

struct Line {
  std::int64_t number = 0;  ///< From 1.
  std::string text;         ///< Without its line end or a byte-order mark.
};

/// Hands out each line as soon as it has arrived, so another program can converse through a pipe. Takes LF, CRLF and
/// CR. UTF-16 is converted. Every failure is an Error that names the file.
class LineReader {
 public:
  /// `-` is standard input. Of a line with more than `longest` bytes, only one more than that is kept; if it runs on
  /// for gigabytes, the next call throws.
  LineReader(std::string_view path, std::size_t longest);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// The path, or "standard input".
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The next line that is not blank; nothing at the end.
  [[nodiscard]] std::optional<Line> next();

 private:
  bool read_more();
  void detect_encoding();
  void convert_from(std::size_t start);
  bool has_unread();
  std::string read_line();
  void skip_rest_of_line();

  std::string name_;
  std::size_t longest_;
  int descriptor_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::int64_t lines_ = 0;
  bool started_ = false;
  bool ended_ = false;
  bool after_carriage_return_ = false;
  bool in_long_line_ = false;
  const char* utf16_ = nullptr;  ///< Its encoding, if it is UTF-16.
  std::string unconverted_;      ///< The start of a UTF-16 character.
};

}  // namespace wavemma
