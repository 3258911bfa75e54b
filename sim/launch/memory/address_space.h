// The memory that a device has, by address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "wavemma/sim/launch/memory/pages.h"

namespace wavemma::engine {

struct Allocation {
  std::uint64_t address = 0;
  std::span<std::byte> bytes;
  std::string name;
  bool read_only = false;
  bool is_output = false;  ///< Its content means nothing until the launch writes it.
  int element_bytes = 1;
  bool is_mailbox = false;  ///< The host answers calls that waves leave in it.

  [[nodiscard]] bool holds(std::uint64_t start, std::uint64_t count) const {
    return start - address <= bytes.size() && count <= bytes.size() - (start - address);
  }
};

class AddressSpace {
 public:
  /// Throws Error if it overlaps another.
  void add(Allocation allocation);
  /// Gives it an address so far from all others that no stray index leads from one to the next, and returns that.
  std::uint64_t add_apart(Allocation allocation);
  bool remove(std::uint64_t address) { return allocations_.erase(address) != 0; }

  /// The one that holds this byte, or null.
  [[nodiscard]] const Allocation* find(std::uint64_t address) const;
  /// The one that an access to this address was most likely meant for; null if all are far away.
  [[nodiscard]] const Allocation* nearest(std::uint64_t address) const;

  Quarantine freed;

 private:
  /// One that has a byte of the range, or null.
  [[nodiscard]] const Allocation* within(std::uint64_t begin, std::uint64_t end) const;

  std::map<std::uint64_t, Allocation> allocations_;
};

}  // namespace wavemma::engine
