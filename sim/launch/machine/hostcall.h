// The host's side of ROCm's hostcall protocol, by which `printf` and `assert` in a kernel reach the console. The
// layouts are those that the device library ockl is compiled against.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "wavemma/sim/launch/memory/address_space.h"

namespace wavemma::engine {

/// A stack of free packets, and one of those that waves have filled.
class Hostcall {
 public:
  /// Enough for every wave of a cluster.
  static constexpr std::uint64_t kPackets = 512;

  [[nodiscard]] std::span<std::byte> bytes() const { return pages_.bytes(); }
  /// Empties it. `address` is where kernels see it.
  void reset(std::uint64_t address);
  /// Answers every packet that is ready. Throws Error for any service but printing.
  void answer();

  std::string printed;
  std::string printed_errors;

 private:
  struct Header {
    std::uint64_t next;
    std::uint64_t lanes;
    std::uint32_t service;
    std::uint32_t is_waiting;
  };
  /// A descriptor, and up to seven words of a lane's message.
  using Slot = std::array<std::uint64_t, 8>;

  struct Buffer {
    std::uint64_t headers_address;
    std::uint64_t payloads_address;
    std::uint64_t doorbell_address;
    std::uint64_t free_stack;
    std::uint64_t ready_stack;
    std::uint64_t index_mask;
    std::array<std::uint64_t, 8> doorbell;  ///< An HSA signal without an event, so no interrupt is sent.
    std::array<Header, kPackets> headers;
    std::array<std::array<Slot, 64>, kPackets> payloads;
  };

  [[nodiscard]] Buffer& buffer() const { return *reinterpret_cast<Buffer*>(bytes().data()); }
  void take_part_of_message(Slot& slot);

  Pages pages_{sizeof(Buffer)};
  std::map<std::uint64_t, std::vector<std::uint64_t>> messages_;
  std::uint64_t messages_begun_ = 0;
};

/// What C's printf gives. The words are the format and then the arguments; a string is there in full, with its zero.
[[nodiscard]] std::string format_message(std::span<const std::uint64_t> words);

}  // namespace wavemma::engine
