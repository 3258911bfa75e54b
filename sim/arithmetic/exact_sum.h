// Sums without rounding error.
#pragma once

#include <span>

#include "wavemma/isa/formats/number.h"

namespace wavemma {

/// c + sum of a[i] * b[i], for any values of any format, by IEEE 754's rules for infinities, NaN and the sign of zero.
/// The result has 64 significant bits, of which the last also stands for all lower ones, so encoding it to any format
/// rounds as encoding the exact sum would.
[[nodiscard]] WAVEMMA_PORTABLE Number exact_dot(std::span<const Number> a, std::span<const Number> b, const Number& c);

/// x + y, likewise.
[[nodiscard]] WAVEMMA_PORTABLE Number exact_add(const Number& x, const Number& y);

/// The NaN that an ordinary operation on x and y gives: the first that is one, quieted; else the negative quiet NaN.
[[nodiscard]] WAVEMMA_PORTABLE Code nan_result(const Format& format, Code x, Code y);

/// x + y as a kernel's ordinary instruction gives it: rounded to nearest even, or wrapped for an integer format.
[[nodiscard]] WAVEMMA_PORTABLE Code add_codes(const Format& format, Code x, Code y);

}  // namespace wavemma
