#pragma once

#include <string>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/support/sha256.h"

namespace wavemma {

/// Of the array that an npy file would hold: `hashlib.sha256(numpy.load(path).tobytes()).hexdigest()`.
/// `begun` may have had the start of its bytes.
[[nodiscard]] inline std::string digest_of(const Tensor& tensor, Sha256 begun = {}) {
  return *tensor.format == kI4 ? sha256(widen_i4(tensor).bytes) : begun.finish(tensor.bytes);
}

}  // namespace wavemma
