#include "wavemma/io/files/line_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/support/utf16.h"

namespace wavemma {
namespace {

constexpr std::size_t kBytesPerRead = 64 << 10;

int open_descriptor(const std::string& path) {
  if (path.empty()) throw Error("a file name is empty");
  const int descriptor =
      path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw Error(fmt::format("{}: cannot open: {}", path, std::strerror(errno)));
  return descriptor;
}

}  // namespace

LineReader::LineReader(std::string_view path, std::size_t longest)
    : name_(path == "-" ? "standard input" : path),
      longest_(longest),
      descriptor_(open_descriptor(std::string(path))) {}

LineReader::~LineReader() { close(descriptor_); }

bool LineReader::read_more() {
  if (ended_) return false;
  buffer_.erase(0, std::exchange(used_, 0));
  const std::size_t had = buffer_.size();
  buffer_.resize(had + kBytesPerRead);
  ssize_t got = 0;
  do {
    got = read(descriptor_, buffer_.data() + had, kBytesPerRead);
  } while (got < 0 && errno == EINTR);
  if (got < 0) throw Error(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
  buffer_.resize(had + got);
  ended_ = got == 0;
  if (utf16_ != nullptr) convert_from(had);
  return !ended_;
}

void LineReader::convert_from(std::size_t start) {
  unconverted_ += std::string_view(buffer_).substr(start);
  buffer_.resize(start);
  buffer_ += take_utf8(unconverted_, utf16_, ended_, name_);
}

void LineReader::detect_encoding() {
  while (buffer_.size() < 2 && read_more()) continue;
  if (buffer_.starts_with("\x1f\x8b")) {
    throw Error(fmt::format("{}: this is compressed with gzip; unpack it, or pipe it through zcat and read -", name_));
  }
  utf16_ = utf16_encoding(buffer_);
  if (utf16_ != nullptr) convert_from(0);
}

bool LineReader::has_unread() {
  while (used_ == buffer_.size() && read_more()) continue;
  return used_ < buffer_.size();
}

std::string LineReader::read_line() {
  // The LF of a CRLF is skipped here rather than waited for after the CR.
  if (after_carriage_return_ && buffer_[used_] == '\n') ++used_;
  std::string text;
  while (has_unread()) {
    const std::string_view unread = std::string_view(buffer_).substr(used_);
    const std::string_view to_line_feed = unread.substr(0, unread.find('\n'));
    const std::string_view piece = to_line_feed.substr(0, to_line_feed.find('\r'));
    text += piece.substr(0, longest_ + 1 - text.size());
    used_ += piece.size();
    in_long_line_ = piece.size() == unread.size() && text.size() > longest_;
    if (in_long_line_) break;
    if (piece.size() == unread.size()) continue;
    after_carriage_return_ = buffer_[used_++] == '\r';
    break;
  }
  return text;
}

void LineReader::skip_rest_of_line() {
  constexpr std::uint64_t kMostSkipped = std::uint64_t{1} << 30;
  for (std::uint64_t skipped = 0; std::exchange(in_long_line_, false) && has_unread(); skipped += read_line().size()) {
    if (skipped > kMostSkipped)
      throw Error(fmt::format("{}: line {} does not end within {} GiB", name_, lines_, kMostSkipped >> 30));
    after_carriage_return_ = false;
  }
}

std::optional<Line> LineReader::next() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (!std::exchange(started_, true)) detect_encoding();
  skip_rest_of_line();
  while (has_unread()) {
    Line line{.number = ++lines_, .text = read_line()};
    if (line.text.size() > longest_) return line;
    // Files that were joined have one in the middle.
    if (line.text.starts_with(kByteOrderMark)) line.text.erase(0, kByteOrderMark.size());
    if (!trim(line.text).empty()) return line;
  }
  return std::nullopt;
}

}  // namespace wavemma
