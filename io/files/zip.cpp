// Records and their offsets are those of section 4.3 of PKWARE's APPNOTE.
#include "wavemma/io/files/zip.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kLocalHeader = "PK\x03\x04";
constexpr std::string_view kDirectoryEntry = "PK\x01\x02";
constexpr std::string_view kDirectoryEnd = "PK\x05\x06";
constexpr std::string_view kDirectoryEnd64 = "PK\x06\x06";
constexpr std::string_view kDirectoryEnd64Locator = "PK\x06\x07";
constexpr int kStored = 0;
constexpr int kDeflated = 8;

/// Bytes of the archive, with little-endian fields at fixed offsets.
struct ZipRecord {
  const InputFile& archive;
  std::string_view bytes;

  [[noreturn]] void fail() const { archive.fail("the zip archive is damaged or cut short"); }

  [[nodiscard]] ZipRecord part(std::size_t offset, std::size_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) fail();
    return {archive, bytes.substr(offset, size)};
  }
  [[nodiscard]] ZipRecord from(std::size_t offset) const { return part(offset, bytes.size() - offset); }

  [[nodiscard]] std::int64_t field(std::size_t offset, std::size_t size) const {
    std::int64_t value = 0;
    part(offset, size).bytes.copy(reinterpret_cast<char*>(&value), size);
    if (value < 0) fail();
    return value;
  }

  void expect(std::string_view signature) const {
    if (!bytes.starts_with(signature)) fail();
  }
};

InputFile reopen_at(const InputFile& archive, std::int64_t offset) {
  InputFile file(archive.name());
  file.skip(offset, "the zip archive");
  return file;
}

/// Up to `count` bytes.
std::string bytes_at(const InputFile& archive, std::int64_t offset, std::int64_t count) {
  return std::string(reopen_at(archive, offset).peek(count));
}

std::string read_directory_bytes(const InputFile& archive) {
  constexpr std::int64_t kLongestTail = 20 + 22 + 0xffff;  // The locator, the end record, and a comment.
  const std::int64_t size = InputFile(archive.name()).remaining().value_or(0);
  const std::string tail = bytes_at(archive, std::max<std::int64_t>(size - kLongestTail, 0), kLongestTail);
  const std::size_t at = tail.rfind(kDirectoryEnd);
  const ZipRecord end = ZipRecord{archive, tail}.from(at);
  if (at < 20 || !tail.substr(at - 20).starts_with(kDirectoryEnd64Locator)) {
    return bytes_at(archive, end.field(16, 4), end.field(12, 4));
  }
  const std::string record = bytes_at(archive, ZipRecord{archive, tail}.field(at - 20 + 8, 8), 56);
  const ZipRecord end64{archive, record};
  end64.expect(kDirectoryEnd64);
  return bytes_at(archive, end64.field(48, 8), end64.field(40, 8));
}

/// A 32-bit field of all ones has its value in the extra block of kind 1.
void read_wide_fields(const ZipRecord& extra, ZipMember& member) {
  constexpr std::int64_t kWide = 0xffffffff;
  for (std::size_t at = 0; at < extra.bytes.size(); at += 4 + extra.field(at + 2, 2)) {
    if (extra.field(at, 2) != 1) continue;
    std::size_t next = at + 4;
    for (std::int64_t* value : {&member.size, &member.packed_size, &member.header_offset}) {
      if (*value == kWide) *value = extra.field(std::exchange(next, next + 8), 8);
    }
  }
}

class MemberReader {
 public:
  MemberReader(InputFile data, ZipMember member) : data_(std::move(data)), member_(std::move(member)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  MemberReader(const MemberReader&) = delete;
  MemberReader& operator=(const MemberReader&) = delete;
  ~MemberReader() { inflateEnd(&stream_); }

  std::size_t read(std::span<std::byte> destination) {
    destination = destination.first(std::min<std::size_t>(destination.size(), member_.size - done_));
    if (destination.empty()) return 0;
    if (member_.method == kStored) {
      std::ranges::copy(take(std::ssize(destination)), destination.begin());
    } else {
      inflate_into(destination);
    }
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(destination.data()), destination.size());
    done_ += std::ssize(destination);
    if (done_ == member_.size && crc_ != member_.crc) fail();
    return destination.size();
  }

 private:
  [[noreturn]] void fail() const { data_.fail(fmt::format("its member {} is damaged", excerpt(member_.name))); }

  Bytes take(std::int64_t count) {
    if (count == 0 || count > member_.packed_size - taken_) fail();
    taken_ += count;
    return data_.read(count, "the rest of a member");
  }

  void inflate_into(std::span<std::byte> destination) {
    constexpr std::int64_t kPackedBytesAtOnce = 64 << 10;
    stream_.next_out = reinterpret_cast<Bytef*>(destination.data());
    stream_.avail_out = destination.size();
    while (stream_.avail_out > 0) {
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) {  // It needs more input.
        packed_ = take(std::min(kPackedBytesAtOnce, member_.packed_size - taken_));
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = packed_.size();
      } else if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out > 0)) {
        fail();
      }
    }
  }

  InputFile data_;
  ZipMember member_;
  z_stream stream_{};
  Bytes packed_;
  std::int64_t taken_ = 0;
  std::int64_t done_ = 0;
  uLong crc_ = 0;
};

}  // namespace

bool looks_like_zip(InputFile& file) { return file.peek(4) == kLocalHeader || file.peek(4) == kDirectoryEnd; }

std::vector<ZipMember> read_zip_directory(const InputFile& archive) {
  if (std::error_code error; !std::filesystem::is_regular_file(archive.name(), error)) {
    archive.fail("a zip archive, such as an npz file, cannot be read from a pipe; give the file's name");
  }
  const std::string directory = read_directory_bytes(archive);
  std::vector<ZipMember> members;
  for (std::size_t at = 0; at < directory.size();) {
    const ZipRecord entry = ZipRecord{archive, directory}.from(at);
    entry.expect(kDirectoryEntry);
    const ZipRecord name = entry.part(46, entry.field(28, 2));
    const ZipRecord extra = entry.part(46 + name.bytes.size(), entry.field(30, 2));
    members.push_back({.name = std::string(name.bytes),
                       .encrypted = (entry.field(8, 2) & 1) != 0,
                       .method = static_cast<int>(entry.field(10, 2)),
                       .crc = static_cast<std::uint32_t>(entry.field(16, 4)),
                       .packed_size = entry.field(20, 4),
                       .size = entry.field(24, 4),
                       .header_offset = entry.field(42, 4)});
    read_wide_fields(extra, members.back());
    at += 46 + name.bytes.size() + extra.bytes.size() + entry.field(32, 2);
  }
  return members;
}

InputFile open_zip_member(const InputFile& archive, const ZipMember& member, const std::string& name) {
  constexpr std::int64_t kBestDeflateRatio = 1032;
  if (member.encrypted || (member.method != kStored && member.method != kDeflated)) {
    archive.fail(fmt::format("its member {} is encrypted, or compressed in another way than by deflate; unpack it",
                             excerpt(member.name)));
  }
  InputFile data = reopen_at(archive, member.header_offset);
  const ZipRecord header{archive, data.peek(30)};
  header.expect(kLocalHeader);
  if (member.size / kBestDeflateRatio > member.packed_size) header.fail();
  data.skip(30 + header.field(26, 2) + header.field(28, 2), "a member's header");
  data.require(member.packed_size, "a member");
  const auto reader = std::make_shared<MemberReader>(std::move(data), member);
  return {name, member.size, [reader](std::span<std::byte> destination) { return reader->read(destination); }};
}

}  // namespace wavemma
