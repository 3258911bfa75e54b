// Output files that appear whole or not at all.
#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace wavemma {

/// Writes under a temporary name beside the destination, which commit() replaces. Until then an older file is
/// untouched. Symbolic links are followed. Devices, pipes, `/dev/stdout` and `-` (standard output) are written
/// directly. Every failure is an Error that names the file and the cause.
class OutputFile {
 public:
  /// Checks that the file can be written, so open it before a long computation. Nothing is on disk before the first
  /// write, so a process that is killed meanwhile leaves nothing behind.
  explicit OutputFile(std::string_view path);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&& other) = delete;
  /// Removes what was not committed.
  ~OutputFile();

  /// The path, or "standard output".
  [[nodiscard]] const std::string& name() const { return name_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Reports a full disk now. With several outputs, flush them all before committing the first.
  void flush();
  /// Finishes the file and gives it its name.
  void commit();

 private:
  void adopt(int descriptor);
  void open_temporary();
  std::FILE* stream();
  void discard() noexcept;
  [[noreturn]] void fail(std::string_view cause);

  std::string name_;
  std::string destination_;  ///< Empty if written directly, and once finished.
  std::string temporary_;
  std::FILE* file_ = nullptr;
};

/// Whether two paths lead to one regular file, through links too, or would once it is created.
[[nodiscard]] bool same_file(std::string_view path, std::string_view other_path);

}  // namespace wavemma
