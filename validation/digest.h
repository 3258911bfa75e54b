// SHA-256 digests, in lower-case hex.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "wavemma/io/tensor.h"

namespace wavemma {

[[nodiscard]] std::string sha256(std::span<const std::byte> bytes);

/// Of the array that an npy file would hold: `hashlib.sha256(numpy.load(path).tobytes()).hexdigest()`.
[[nodiscard]] std::string digest_of(const Tensor& tensor);

}  // namespace wavemma
