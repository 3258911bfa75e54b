// Memory from the system, and its addresses once it is freed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>

namespace wavemma::engine {

[[nodiscard]] inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// Zeros from the system, which take room only once they are touched. Address space after them is kept free.
class Pages {
 public:
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

struct NamedPages {
  Pages pages;
  std::string name;
};

/// Holds the addresses of the latest freed allocations, but not their memory. The system would give them to the very
/// next allocation, and a stale pointer would then be a valid one.
class Quarantine {
 public:
  void add(NamedPages freed);
  /// The one that held this byte, or null.
  [[nodiscard]] const NamedPages* find(std::uint64_t address) const;

 private:
  std::deque<NamedPages> held_;
  std::size_t address_bytes_ = 0;
};

}  // namespace wavemma::engine
