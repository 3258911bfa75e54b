// The arithmetic that __half and __hip_bfloat16 share, alone and in pairs. Each operation rounds to the 16-bit type.
#pragma once

#include <hip/hip_runtime.h>

namespace wavemma_hip {

/// A struct around one of clang's 16-bit types, which `native` returns.
template <class T>
concept Scalar = requires(T x) { typename T::Native; };
/// A struct with two of them, `x` and `y`.
template <class T>
concept Pair = requires(T x) { typename T::Element; };
template <class T>
concept ScalarOrPair = Scalar<T> || Pair<T>;
template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_same_v<T, _Float16> || std::is_same_v<T, __bf16>;

/// For a later argument, which is converted to the first one's type.
template <class T>
using Like = std::type_identity_t<T>;

template <Scalar T>
WAVEMMA_ANYWHERE typename T::Native native(T x) {
  return __builtin_bit_cast(typename T::Native, x);
}

}  // namespace wavemma_hip

// With operands of two different types, the built-in operators of float apply instead.
#define WAVEMMA_ARITHMETIC(op, name)                                    \
  template <wavemma_hip::ScalarOrPair T>                                \
  WAVEMMA_ANYWHERE T operator op(T a, T b) {                            \
    if constexpr (wavemma_hip::Pair<T>) {                               \
      return {a.x op b.x, a.y op b.y};                                  \
    } else {                                                            \
      return wavemma_hip::native(a) op wavemma_hip::native(b);          \
    }                                                                   \
  }                                                                     \
  template <wavemma_hip::ScalarOrPair T>                                \
  WAVEMMA_ANYWHERE T& operator op## = (T & a, wavemma_hip::Like<T> b) { \
    return a = a op b;                                                  \
  }                                                                     \
  template <wavemma_hip::Scalar T>                                      \
  WAVEMMA_ANYWHERE T __h##name(T a, wavemma_hip::Like<T> b) {           \
    return a op b;                                                      \
  }                                                                     \
  template <wavemma_hip::Pair T>                                        \
  WAVEMMA_ANYWHERE T __h##name##2(T a, wavemma_hip::Like<T> b) {        \
    return a op b;                                                      \
  }
WAVEMMA_ARITHMETIC(+, add)
WAVEMMA_ARITHMETIC(-, sub)
WAVEMMA_ARITHMETIC(*, mul)
WAVEMMA_ARITHMETIC(/, div)
#undef WAVEMMA_ARITHMETIC

#define WAVEMMA_COMPARISON(op, name)                        \
  template <wavemma_hip::Scalar T>                          \
  WAVEMMA_ANYWHERE bool name(T a, wavemma_hip::Like<T> b) { \
    return float(a) op float(b);                            \
  }
WAVEMMA_COMPARISON(==, __heq)
WAVEMMA_COMPARISON(<, __hlt)
WAVEMMA_COMPARISON(<=, __hle)
WAVEMMA_COMPARISON(>, __hgt)
WAVEMMA_COMPARISON(>=, __hge)
#undef WAVEMMA_COMPARISON

#define WAVEMMA_UNARY(name, pair_name, function) \
  template <wavemma_hip::Scalar T>               \
  WAVEMMA_DEVICE T name(T a) {                   \
    return function(float(a));                   \
  }                                              \
  template <wavemma_hip::Pair T>                 \
  WAVEMMA_DEVICE T pair_name(T a) {              \
    return {name(a.x), name(a.y)};               \
  }
WAVEMMA_UNARY(__hneg, __hneg2, -)
WAVEMMA_UNARY(__habs, __habs2, fabsf)
WAVEMMA_UNARY(hrcp, h2rcp, 1 /)
WAVEMMA_UNARY(hsqrt, h2sqrt, sqrtf)
WAVEMMA_UNARY(hrsqrt, h2rsqrt, rsqrtf)
WAVEMMA_UNARY(hexp, h2exp, expf)
WAVEMMA_UNARY(hexp2, h2exp2, exp2f)
WAVEMMA_UNARY(hlog, h2log, logf)
WAVEMMA_UNARY(hlog2, h2log2, log2f)
WAVEMMA_UNARY(hsin, h2sin, sinf)
WAVEMMA_UNARY(hcos, h2cos, cosf)
WAVEMMA_UNARY(hfloor, h2floor, floorf)
WAVEMMA_UNARY(hceil, h2ceil, ceilf)
WAVEMMA_UNARY(htrunc, h2trunc, truncf)
WAVEMMA_UNARY(hrint, h2rint, rintf)
#undef WAVEMMA_UNARY

#define WAVEMMA_BINARY(name, function)                    \
  template <wavemma_hip::Scalar T>                        \
  WAVEMMA_DEVICE T name(T a, wavemma_hip::Like<T> b) {    \
    return function(float(a), float(b));                  \
  }                                                       \
  template <wavemma_hip::Pair T>                          \
  WAVEMMA_DEVICE T name##2(T a, wavemma_hip::Like<T> b) { \
    return {name(a.x, b.x), name(a.y, b.y)};              \
  }
WAVEMMA_BINARY(__hmin, fminf)
WAVEMMA_BINARY(__hmax, fmaxf)
#undef WAVEMMA_BINARY

template <wavemma_hip::ScalarOrPair T>
WAVEMMA_ANYWHERE T operator-(T a) {
  if constexpr (wavemma_hip::Pair<T>) {
    return {-a.x, -a.y};
  } else {
    return -wavemma_hip::native(a);
  }
}

template <wavemma_hip::Scalar T>
WAVEMMA_DEVICE T __hfma(T a, wavemma_hip::Like<T> b, wavemma_hip::Like<T> c) {
  return __builtin_elementwise_fma(wavemma_hip::native(a), wavemma_hip::native(b), wavemma_hip::native(c));
}
template <wavemma_hip::Pair T>
WAVEMMA_DEVICE T __hfma2(T a, wavemma_hip::Like<T> b, wavemma_hip::Like<T> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <wavemma_hip::Pair T>
WAVEMMA_ANYWHERE T __h2div(T a, wavemma_hip::Like<T> b) {
  return a / b;
}

template <wavemma_hip::Scalar T>
WAVEMMA_ANYWHERE bool __hne(T a, wavemma_hip::Like<T> b) {
  return __builtin_islessgreater(float(a), float(b));
}
template <wavemma_hip::Scalar T>
WAVEMMA_ANYWHERE bool __hisnan(T a) {
  return __builtin_isnan(float(a));
}
template <wavemma_hip::Scalar T>
WAVEMMA_ANYWHERE int __hisinf(T a) {
  return __builtin_isinf_sign(float(a));
}

template <wavemma_hip::Pair T>
WAVEMMA_ANYWHERE float __low2float(T a) {
  return a.x;
}
template <wavemma_hip::Pair T>
WAVEMMA_ANYWHERE float __high2float(T a) {
  return a.y;
}

template <wavemma_hip::ScalarOrPair T>
WAVEMMA_DEVICE T atomicAdd(T* address, wavemma_hip::Like<T> value) {
  using Bits = std::conditional_t<wavemma_hip::Pair<T>, uint32_t, uint16_t>;
  Bits old = 0;
  while (!__hip_atomic_compare_exchange_strong(reinterpret_cast<Bits*>(address), &old,
                                               __builtin_bit_cast(Bits, __builtin_bit_cast(T, old) + value),
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
  }
  return __builtin_bit_cast(T, old);
}
template <wavemma_hip::ScalarOrPair T>
WAVEMMA_DEVICE T unsafeAtomicAdd(T* address, wavemma_hip::Like<T> value) {
  return atomicAdd(address, value);
}
