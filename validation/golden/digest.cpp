#include "wavemma/validation/golden/digest.h"

namespace wavemma {

std::string digest_of(const Tensor& tensor) {
  return *tensor.format == kI4 ? sha256(widen_i4(tensor).bytes) : sha256(tensor.bytes);
}

}  // namespace wavemma
