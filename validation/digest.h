// SHA-256 digests, in lower-case hex.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "wavemma/io/tensor.h"

namespace wavemma {

[[nodiscard]] std::string sha256(std::span<const std::byte> bytes);
[[nodiscard]] inline std::string sha256(std::string_view text) { return sha256(std::as_bytes(std::span(text))); }

/// Of the array that an npy file would hold: `hashlib.sha256(numpy.load(path).tobytes()).hexdigest()`.
[[nodiscard]] std::string digest_of(const Tensor& tensor);

}  // namespace wavemma
