#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace wavemma {

/// Hashes a message while it is being written.
class Sha256 {
 public:
  Sha256();

  /// Takes the message's start, at least as long as the last one.
  void advance(std::span<const std::byte> start);
  /// Takes all of it, and gives what sha256 does.
  [[nodiscard]] std::string finish(std::span<const std::byte> message);

 private:
  std::array<std::uint32_t, 8> state_;
  std::size_t hashed_ = 0;
};

/// In lower-case hex, as `sha256sum` prints it.
[[nodiscard]] inline std::string sha256(std::span<const std::byte> bytes) { return Sha256().finish(bytes); }
[[nodiscard]] inline std::string sha256(std::string_view text) { return sha256(std::as_bytes(std::span(text))); }

}  // namespace wavemma
