// The arithmetic operators of the three 16-bit floats and their pairs. Each rounds to the 16-bit type.
// They are templates, so that a program's own take precedence, and operands of two types meet as floats.
#pragma once

#include <hip/hip_runtime.h>

namespace wavemma_hip {

/// Specialised for each 16-bit float and pair, with the type `Native` in which it computes and `native` to get there.
template <class T>
struct Float16;

template <class T>
using IfFloat16 = If<sizeof(typename Float16<T>::Native) != 0>;

/// For an explicit constructor of `Self` from another class that converts to float.
template <class T, class Self>
using IfOtherFloat =
    If<std::is_class<T>::value && !std::is_base_of<Self, T>::value && std::is_convertible<T, float>::value>;

}  // namespace wavemma_hip

#define WAVEMMA_FOR_FLOAT16                         \
  template <class T, wavemma_hip::IfFloat16<T> = 0> \
  WAVEMMA_ANYWHERE
#define WAVEMMA_OPERATOR(op)                                       \
  WAVEMMA_FOR_FLOAT16 T operator op(T a, T b) {                    \
    using Traits = wavemma_hip::Float16<T>;                        \
    return Traits::narrow(Traits::native(a) op Traits::native(b)); \
  }                                                                \
  WAVEMMA_FOR_FLOAT16 T& operator op## = (T & a, wavemma_hip::Like<T> b) { return a = a op b; }
WAVEMMA_OPERATOR(+)
WAVEMMA_OPERATOR(-)
WAVEMMA_OPERATOR(*)
WAVEMMA_OPERATOR(/)
#undef WAVEMMA_OPERATOR

WAVEMMA_FOR_FLOAT16 T operator+(T a) { return a; }
WAVEMMA_FOR_FLOAT16 T operator-(T a) { return wavemma_hip::Float16<T>::negated(a); }

#define WAVEMMA_STEP(twice, op)                        \
  WAVEMMA_FOR_FLOAT16 T& operator twice(T& a) {        \
    using Traits = wavemma_hip::Float16<T>;            \
    return a = Traits::narrow(Traits::native(a) op 1); \
  }                                                    \
  WAVEMMA_FOR_FLOAT16 T operator twice(T& a, int) {    \
    const T old = a;                                   \
    twice a;                                           \
    return old;                                        \
  }
WAVEMMA_STEP(++, +)
WAVEMMA_STEP(--, -)
#undef WAVEMMA_STEP
#undef WAVEMMA_FOR_FLOAT16

/// A comparison of two operands of exactly this type, `a` and `b`.
#define WAVEMMA_COMPARISON_OPERATOR(Type, op, ...)                      \
  template <class T, wavemma_hip::If<std::is_same<T, Type>::value> = 0> \
  WAVEMMA_ANYWHERE bool operator op(T a, T b) {                         \
    return __VA_ARGS__;                                                 \
  }
