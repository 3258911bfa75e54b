// Codes to doubles, fast enough for every element of a large output.
#pragma once

#include <bit>
#include <cstdint>

#include "wavemma/isa/formats/number.h"

namespace wavemma::diagnosis {

/// to_double for many codes of one format. Making one costs as much as a few codes do.
class Decoder {
 public:
  explicit Decoder(const Format& format);

  [[nodiscard]] double operator()(Code code) const {
    if (table_ != nullptr) return table_[code];
    if (f32_mask_ != 0) return std::bit_cast<float>(static_cast<std::uint32_t>(code << f32_shift_) & f32_mask_);
    return to_double(*format_, code);
  }

 private:
  const Format* format_;
  const double* table_ = nullptr;
  std::uint32_t f32_mask_ = 0;
  int f32_shift_ = 0;
};

}  // namespace wavemma::diagnosis
