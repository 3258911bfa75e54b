// Small helpers for templates. There are no concepts here, since many programs are compiled as C++17.
#pragma once

#include <hip/hip_common.h>

#include <type_traits>

namespace wavemma_hip {

/// As a template's last parameter, `If<condition> = 0` stands for `requires condition`.
template <bool kCondition>
using If = std::enable_if_t<kCondition, int>;

/// For a later argument, which is converted to the first one's type.
template <class T>
using Like = std::enable_if_t<true, T>;

/// A built-in number, _Float16 and __bf16 among them, or a plain enum. It does not ask std::is_arithmetic, which
/// rocWMMA specialises for classes after it has used them.
template <class T>
constexpr bool kIsNumber = std::is_convertible<std::conditional_t<__is_class(T), void, T>, float>::value;

template <class To, class From>
WAVEMMA_ANYWHERE constexpr To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

}  // namespace wavemma_hip
