// The limits of fast_steps-inl.h, for the code that chooses a kernel.
#pragma once

namespace wavemma {

/// With fewer sum_bits, an AlignedStep's rounding could not mend the last bit that add_aligned_accumulator may lose.
inline constexpr int kLeastFastSumBits = 26;

}  // namespace wavemma
