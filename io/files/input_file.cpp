#include "wavemma/io/files/input_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <new>
#include <tuple>
#include <utility>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/memory_limit.h"
#include "wavemma/support/parallel.h"
#include "wavemma/support/utf16.h"

namespace wavemma {
namespace {

/// Small enough that a vector's zeros are still in the cache when the file overwrites them.
constexpr std::int64_t kChunkBytes = 256 << 10;
/// A pipe has to deliver this much before memory is reserved for all that its header claims.
constexpr std::int64_t kPipeTrialBytes = 8 << 20;
/// What one thread reads at a time from a large file.
constexpr std::int64_t kShareBytes = 2 << 20;

int leave_open(std::FILE* /*file*/) { return 0; }
int close_file(std::FILE* file) { return std::fclose(file); }

/// The system might grant more, and kill the process later.
std::size_t within_memory(std::int64_t count) {
  if (count > kChunkBytes && count > memory_limit()) throw std::bad_alloc();
  return count;
}

bool is_binary(char c) {
  return std::iscntrl(static_cast<unsigned char>(c)) != 0 && (c < '\t' || c > '\r') && c != '\x1b';
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool doubled = text[at] == '\r' && text[at + 1] == '\n';
    if (!doubled) text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

InputFile::InputFile(std::string_view path) : name_(path == "-" ? "standard input" : path), file_(stdin, leave_open) {
  if (path.empty()) throw Error("a file name is empty");
  if (path != "-") file_ = {std::fopen(name_.c_str(), "rbe"), close_file};
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail(fmt::format("cannot open: {}", std::strerror(errno)));
  if (S_ISDIR(status.st_mode)) fail("this is a folder, not a file");
  if (S_ISREG(status.st_mode) && status.st_size > 0) remaining_ = status.st_size - ftello(file_.get());
}

InputFile::InputFile(std::string name, std::int64_t size, Source source)
    : name_(std::move(name)), file_(nullptr, leave_open), source_(std::move(source)), remaining_(size) {}

void InputFile::fail(std::string_view cause) const { throw Error(fmt::format("{}: {}", name_, cause)); }

void InputFile::fail_short(std::int64_t needed, std::int64_t found, std::string_view what) const {
  fail(fmt::format("the file is too short: {} takes {} bytes, but only {} are there", what, needed, found));
}

std::size_t InputFile::read_from_file(void* destination, std::size_t count) {
  if (source_) return source_({static_cast<std::byte*>(destination), count});
  const std::size_t got = std::fread(destination, 1, count, file_.get());
  if (std::ferror(file_.get()) != 0) fail(fmt::format("cannot read: {}", std::strerror(errno)));
  return got;
}

std::size_t InputFile::read_some(std::span<std::byte> destination) {
  std::size_t got = ahead_.copy(reinterpret_cast<char*>(destination.data()), destination.size(), ahead_used_);
  ahead_used_ += got;
  got += read_from_file(destination.data() + got, destination.size() - got);
  if (remaining_) *remaining_ -= static_cast<std::int64_t>(got);
  return got;
}

std::string_view InputFile::peek(std::int64_t count) try {
  ahead_.erase(0, std::exchange(ahead_used_, 0));
  if (remaining_) ahead_.reserve(std::min(count, *remaining_ + kChunkBytes));
  for (bool ended = false; std::ssize(ahead_) < count && !ended;) {
    const std::size_t had = ahead_.size();
    ahead_.resize(std::min(count, std::ssize(ahead_) + kChunkBytes));
    const std::size_t filled = had + read_from_file(ahead_.data() + had, ahead_.size() - had);
    ended = filled < ahead_.size();
    ahead_.resize(filled);
  }
  return std::string_view(ahead_).substr(0, count);
} catch (const std::bad_alloc&) {
  fail("there is not enough memory to read it");
}

void InputFile::require(std::int64_t count, std::string_view what) {
  const std::int64_t found = remaining_ ? *remaining_ : std::ssize(peek(count));
  if (found < count) fail_short(count, found, what);
}

// A mapped file would save the copy, but could change under the program, or end it with SIGBUS.
Bytes InputFile::read_on_threads(std::int64_t count, std::string_view what) {
  Bytes bytes = Bytes::uninitialized(within_memory(count));
  const std::int64_t start = ftello(file_.get()) - std::ssize(ahead_) + static_cast<std::int64_t>(ahead_used_);
  parallel_for((count + kShareBytes - 1) / kShareBytes, 0, [&](std::int64_t share, int /*worker*/) {
    const std::int64_t end = std::min(count, (share + 1) * kShareBytes);
    for (std::int64_t at = share * kShareBytes; at < end;) {
      const ssize_t got = pread(fileno(file_.get()), &bytes[at], end - at, start + at);
      if (got < 0) fail(fmt::format("cannot read: {}", std::strerror(errno)));
      if (got == 0) fail_short(count, at, what);
      at += got;
    }
  });
  skip(count, what);
  return bytes;
}

Bytes InputFile::read(std::int64_t count, std::string_view what) try {
  if (remaining_) require(count, what);
  if (remaining_ && file_ && count >= kShareBytes) return read_on_threads(count, what);
  Bytes bytes;
  while (std::ssize(bytes) < count) {
    const std::int64_t had = std::ssize(bytes);
    if (remaining_ || had >= kPipeTrialBytes) bytes.reserve(within_memory(count));
    bytes.resize(std::min(count, had + kChunkBytes));
    const auto found = had + static_cast<std::int64_t>(read_some(std::span(bytes).subspan(had)));
    if (found < std::ssize(bytes)) fail_short(count, found, what);
  }
  return bytes;
} catch (const std::bad_alloc&) {
  fail(fmt::format("there is not enough memory for {} ({} bytes)", what, count));
}

void InputFile::skip(std::int64_t count, std::string_view what) {
  if (remaining_ && file_) {
    require(count, what);
    const std::int64_t unread_ahead = std::ssize(ahead_) - static_cast<std::int64_t>(ahead_used_);
    if (fseeko(file_.get(), count - unread_ahead, SEEK_CUR) != 0) fail(std::strerror(errno));
    ahead_used_ = ahead_.size();
    *remaining_ -= count;
    return;
  }
  std::vector<std::byte> scrap(kChunkBytes);
  for (std::int64_t done = 0; done < count;) {
    const std::size_t got = read_some(std::span(scrap).first(std::min(count - done, kChunkBytes)));
    if (got == 0) fail_short(count, done, what);
    done += static_cast<std::int64_t>(got);
  }
}

void InputFile::expect_end(std::string_view what) {
  if (peek(1).empty()) return;
  fail(
      fmt::format("the file is too long: {} bytes follow {}", remaining_ ? std::to_string(*remaining_) : "more", what));
}

std::string InputFile::read_text(std::int64_t limit) {
  // Binary data is refused on sight, however much of it there is.
  if (utf16_encoding(peek(2)) == nullptr) std::ignore = decode_text(std::string(peek(1024)), name_);
  if (remaining_.value_or(0) > limit || std::ssize(peek(limit + 1)) > limit) {
    fail(fmt::format("the text is longer than the limit of {} bytes", limit));
  }
  if (remaining_) remaining_ = 0;
  return decode_text(std::exchange(ahead_, {}), name_);
}

std::string decode_text(std::string bytes, std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (const char* encoding = utf16_encoding(bytes)) bytes = take_utf8(bytes, encoding, /*is_last=*/true, source);
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (bytes.ends_with('\x1a')) bytes.pop_back();  // DOS's end-of-file mark.
  unify_line_ends(bytes);
  if (const auto binary = std::ranges::find_if(bytes, is_binary); binary != bytes.end()) {
    throw Error(fmt::format("{}: this is not UTF-8 or UTF-16 text: line {} has the byte {:#04x}", source,
                            1 + std::count(bytes.begin(), binary, '\n'), static_cast<int>(*binary)));
  }
  return bytes;
}

std::string read_text_file(std::string_view path, std::int64_t limit) { return InputFile(path).read_text(limit); }

}  // namespace wavemma
