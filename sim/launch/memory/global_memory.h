// Global memory during one attempt at a launch: what has been written, and what it held before.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "wavemma/sim/launch/checks/footprint.h"
#include "wavemma/sim/launch/machine/attempt.h"
#include "wavemma/sim/launch/memory/address_space.h"

namespace wavemma::engine {

/// An allocation that the launch has touched. All threads share it.
class Region {
 public:
  Region(const Allocation& whole, bool is_written);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  /// Whether anything writes to it. Reads of one that nothing does need no record.
  [[nodiscard]] bool note_read() {
    State state = state_.load(std::memory_order_relaxed);
    if (state == State::kUntouched) state_.compare_exchange_strong(state, State::kRead);
    return state == State::kWritten;
  }
  /// Returns false if it has been read without records.
  [[nodiscard]] bool note_write() {
    return state_.load(std::memory_order_relaxed) == State::kWritten ||
           state_.exchange(State::kWritten) != State::kRead;
  }

  /// Keeps the page's content, unless it has already, and gives its uses.
  [[nodiscard]] PageUses& page(std::uint64_t number) {
    Page* const known = pages_[number].load(std::memory_order_acquire);
    return (known != nullptr ? *known : add_page(number)).uses;
  }
  void undo();

  const Allocation& allocation;
  /// For an output: whether each byte has been written.
  std::vector<std::uint8_t> written;

 private:
  enum class State : std::uint8_t { kUntouched, kRead, kWritten };

  struct Page {
    std::uint64_t number = 0;
    PageUses uses{};
    std::array<std::byte, kPageBytes> content;  // NOLINT(*-member-init): filled at once.
  };

  Page& add_page(std::uint64_t number);
  [[nodiscard]] std::span<std::byte> bytes_of(const Page& page) const;

  std::atomic<State> state_;
  std::mutex mutex_;
  std::vector<std::atomic<Page*>> pages_;
  std::vector<std::unique_ptr<Page>> kept_;
};

class GlobalMemory {
 public:
  GlobalMemory(const AddressSpace& addresses, const Attempt& attempt) : space(addresses), attempt_(attempt) {}

  /// Null if no allocation holds this byte.
  [[nodiscard]] Region* region_at(std::uint64_t address);
  /// Throws Restart if the order of the workgroups mattered.
  void commit(Footprint& footprint);
  void undo();
  /// A warning for the output at this address, unless all of it has been written.
  [[nodiscard]] std::optional<Finding> check_written(std::uint64_t address);

  const AddressSpace& space;

 private:
  const Attempt& attempt_;
  std::mutex mutex_;
  std::map<const Allocation*, Region> regions_;
};

}  // namespace wavemma::engine
