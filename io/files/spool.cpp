#include "wavemma/io/files/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Precedes each record.
struct Link {
  std::int64_t next = 0;
  std::int64_t size = 0;
};

}  // namespace

void Spool::fail() const {
  throw Error(
      fmt::format("{}: cannot use a temporary file: {}. Set TMPDIR to another folder", folder_, std::strerror(errno)));
}

void Spool::open() {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder_ + "/wavemma-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail();
  unlink(path.c_str());
  file_ = {fdopen(descriptor, "r+b"), [](std::FILE* file) { return std::fclose(file); }};
  if (!file_) fail();
}

void Spool::write_at(std::int64_t offset, const void* data, std::size_t size) {
  // After a short write, the next one tells the cause.
  for (std::size_t done = 0; done < size;) {
    const ssize_t written = pwrite(fileno(file_.get()), static_cast<const char*>(data) + done, size - done, offset);
    if (written < 0) fail();
    done += written;
    offset += written;
  }
}

void Spool::read_at(std::int64_t offset, void* data, std::size_t size) const {
  if (pread(fileno(file_.get()), data, size, offset) != static_cast<ssize_t>(size)) fail();
}

void Spool::append(List& list, std::string_view record) {
  if (!file_) open();
  const Link link{.size = std::ssize(record)};
  write_at(end_, &link, sizeof link);
  write_at(end_ + std::int64_t{sizeof link}, record.data(), record.size());
  if (list.size > 0) write_at(list.last, &end_, sizeof end_);
  list = {.size = list.size + 1, .first = list.size > 0 ? list.first : end_, .last = end_};
  end_ += std::int64_t{sizeof link} + link.size;
}

void Spool::for_each(const List& list, const std::function<void(std::string_view)>& visit) const {
  Link link{.next = list.first};
  std::string record;
  for (std::int64_t number = 0; number < list.size; ++number) {
    const std::int64_t offset = link.next;
    read_at(offset, &link, sizeof link);
    record.resize(link.size);
    read_at(offset + std::int64_t{sizeof link}, record.data(), record.size());
    visit(record);
  }
}

}  // namespace wavemma
