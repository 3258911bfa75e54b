// Room on disk for input that must be read again, or in another order, and may have come through a pipe.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace wavemma {

/// Lists of records in one nameless file under `TMPDIR`. Every failure is an Error that names that folder.
class Spool {
 public:
  /// A list's place in the file. The default one is empty.
  struct List {
    std::int64_t size = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  void append(List& list, std::string_view record);
  /// Visits the records in order. Several threads may do so at once.
  void for_each(const List& list, const std::function<void(std::string_view)>& visit) const;

 private:
  void open();
  void write_at(std::int64_t offset, const void* data, std::size_t size);
  void read_at(std::int64_t offset, void* data, std::size_t size) const;
  [[noreturn]] void fail() const;

  std::string folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
  std::int64_t end_ = 0;
};

}  // namespace wavemma
