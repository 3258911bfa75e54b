#include "wavemma/io/sha256.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "wavemma/isa/error.h"

namespace wavemma {

std::string sha256(std::span<const std::byte> bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()) == nullptr) {
    throw Error("OpenSSL cannot compute SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace wavemma
