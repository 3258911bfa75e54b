#include "wavemma/io/files/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// N for `/dev/fd/N`, which is where `/dev/stdout` leads.
std::optional<int> descriptor_named_by(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  std::error_code error;
  if (!fs::equivalent(folder_of(path), "/dev/fd", error)) return std::nullopt;
  return parse_integer(path.filename().string());
}

/// Unlike fs::canonical, this reaches a file that does not exist yet, and stops at an open descriptor.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks && !descriptor_named_by(path); ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = folder_of(path) / target;
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(std::string_view path) : name_(path == "-" ? "standard output" : path) {
  if (path.empty()) throw Error("the name of an output file is empty");
  const fs::path target = follow_links(path);
  if (const auto descriptor = descriptor_named_by(target)) {
    // Opening it anew would lose the position, and with it what the shell's >> is to keep.
    adopt(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
    return;
  }
  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  if (!fs::status_known(status)) fail(error.message());
  if (fs::is_directory(status)) fail("this is a folder; give a file name");
  if (!fs::is_directory(folder_of(target), error)) {
    fail(fmt::format("the folder {} does not exist", folder_of(target).string()));
  }
  if (fs::is_other(status)) {
    adopt(open(target.c_str(), O_WRONLY | O_CLOEXEC));
    return;
  }
  if (fs::exists(status) && access(target.c_str(), W_OK) != 0) fail(std::strerror(errno));
  destination_ = fs::absolute(target).string();
  open_temporary();
  discard();
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : name_(std::move(other.name_)),
      destination_(std::exchange(other.destination_, {})),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::exchange(other.file_, nullptr)) {}

OutputFile::~OutputFile() { discard(); }

void OutputFile::adopt(int descriptor) {
  if (descriptor < 0) fail(std::strerror(errno));
  file_ = fdopen(descriptor, "wb");
  if (file_ == nullptr) {
    close(descriptor);
    fail("it is not open for writing");
  }
}

void OutputFile::open_temporary() {
  for (int attempt = 0; file_ == nullptr; ++attempt) {
    const fs::path path = folder_of(destination_) / fmt::format(".wavemma-{}-{}.tmp", getpid(), attempt);
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor >= 0) temporary_ = path.string();
    adopt(descriptor);
  }
  if (struct stat older{}; stat(destination_.c_str(), &older) == 0) fchmod(fileno(file_), older.st_mode & 0777);
}

std::FILE* OutputFile::stream() {
  if (file_ == nullptr && destination_.empty()) fail("it is already closed");
  if (file_ == nullptr) open_temporary();
  // What the program has printed comes first, should both go to the same place.
  if (destination_.empty()) std::fflush(stdout);
  return file_;
}

void OutputFile::discard() noexcept {
  if (file_ != nullptr) std::fclose(std::exchange(file_, nullptr));
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::fail(std::string_view cause) {
  const std::string message = fmt::format("{}: cannot write: {}", name_, cause);
  discard();
  destination_.clear();
  throw Error(message);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream()) != bytes.size()) fail(std::strerror(errno));
}

void OutputFile::flush() {
  if (std::fflush(stream()) != 0) fail(std::strerror(errno));
}

void OutputFile::commit() {
  flush();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(std::strerror(errno));
  if (!temporary_.empty() && std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail(std::strerror(errno));
  temporary_.clear();
  destination_.clear();
}

bool same_file(std::string_view path, std::string_view other_path) {
  if (path == "-" || other_path == "-") return false;
  std::error_code error;
  if (fs::exists(path, error)) return fs::is_regular_file(path, error) && fs::equivalent(path, other_path, error);
  const fs::path one = follow_links(path);
  const fs::path other = follow_links(other_path);
  return one.filename() == other.filename() && fs::equivalent(folder_of(one), folder_of(other), error);
}

}  // namespace wavemma
