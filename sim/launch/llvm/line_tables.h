#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

/// A code object's DWARF. It is parsed at the first question, since only findings ask.
class LineTables {
 public:
  /// `elf` must outlive this.
  explicit LineTables(std::string_view elf);
  ~LineTables();

  /// CodeObject::source_of. Tables that cannot be read count as absent.
  [[nodiscard]] std::vector<std::string> source_of(std::uint64_t address) const;

 private:
  struct Parsed;

  std::string_view elf_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Parsed> parsed_;
};

}  // namespace wavemma
