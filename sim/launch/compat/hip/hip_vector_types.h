// float4 and the like: structs with x, y, z and w, aligned to their size unless they have three members.
// rocWMMA adds longer vectors by specialising HIP_vector_base, so that template, `data` and `Native_vec_` are API.
#pragma once

#include <wavemma_hip/traits.h>

#define WAVEMMA_FOR_EACH_OPERATOR(X) X(+) X(-) X(*) X(/) X(%) X(&) X(|) X(^) X(<<) X(>>)

namespace wavemma_hip {

/// Stands in for a compiler's vector where there is none, or where it would be padded.
template <class T, unsigned kSize>
struct Elements {
  T values[kSize];

  WAVEMMA_ANYWHERE T& operator[](unsigned i) { return values[i]; }
  WAVEMMA_ANYWHERE const T& operator[](unsigned i) const { return values[i]; }
#define WAVEMMA_OPERATOR(op)                                        \
  WAVEMMA_ANYWHERE void operator op## = (const Elements& other) {   \
    for (unsigned i = 0; i < kSize; ++i) values[i] op## = other[i]; \
  }
  WAVEMMA_FOR_EACH_OPERATOR(WAVEMMA_OPERATOR)
#undef WAVEMMA_OPERATOR
};

template <class T, unsigned kSize, bool kNative = kIsNumber<T> && !__is_enum(T) && kSize != 3>
struct VectorOf {
  using Type = Elements<T, kSize>;
};
#ifdef __clang__
template <class T, unsigned kSize>
struct VectorOf<T, kSize, true> {
  using Type = T __attribute__((ext_vector_type(kSize)));
};
#endif

}  // namespace wavemma_hip

template <class T, unsigned kSize>
struct HIP_vector_base;

#define WAVEMMA_VECTOR_BASE(size, alignment, ...)                    \
  using value_type = T;                                              \
  using Native_vec_ = typename wavemma_hip::VectorOf<T, size>::Type; \
  union alignas(alignment * sizeof(T)) {                             \
    Native_vec_ data;                                                \
    __extension__ struct {                                           \
      T __VA_ARGS__;                                                 \
    };                                                               \
  };                                                                 \
  HIP_vector_base() = default

template <class T>
struct HIP_vector_base<T, 1> {
  WAVEMMA_VECTOR_BASE(1, 1, x);
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_base(T x) : x(x) {}
};
template <class T>
struct HIP_vector_base<T, 2> {
  WAVEMMA_VECTOR_BASE(2, 2, x, y);
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_base(T all) : x(all), y(all) {}
  WAVEMMA_ANYWHERE constexpr HIP_vector_base(T x, T y) : x(x), y(y) {}
};
template <class T>
struct HIP_vector_base<T, 3> {
  WAVEMMA_VECTOR_BASE(3, 1, x, y, z);
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_base(T all) : x(all), y(all), z(all) {}
  WAVEMMA_ANYWHERE constexpr HIP_vector_base(T x, T y, T z) : x(x), y(y), z(z) {}
};
template <class T>
struct HIP_vector_base<T, 4> {
  WAVEMMA_VECTOR_BASE(4, 4, x, y, z, w);
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_base(T all) : x(all), y(all), z(all), w(all) {}
  WAVEMMA_ANYWHERE constexpr HIP_vector_base(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
};
#undef WAVEMMA_VECTOR_BASE

template <class T, unsigned kSize>
struct HIP_vector_type : HIP_vector_base<T, kSize> {
  using HIP_vector_base<T, kSize>::data;
  using typename HIP_vector_base<T, kSize>::Native_vec_;

  HIP_vector_type() = default;
  template <class Value, wavemma_hip::If<std::is_convertible<Value, T>::value> = 0>
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_type(Value all) : HIP_vector_base<T, kSize>{static_cast<T>(all)} {}
  template <class... Values, wavemma_hip::If<(kSize > 1 && sizeof...(Values) == kSize)> = 0>
  WAVEMMA_ANYWHERE constexpr HIP_vector_type(Values... values) : HIP_vector_base<T, kSize>{static_cast<T>(values)...} {}

  WAVEMMA_ANYWHERE T& operator[](size_t i) { return reinterpret_cast<T*>(&data)[i]; }
  WAVEMMA_ANYWHERE const T& operator[](size_t i) const { return reinterpret_cast<const T*>(&data)[i]; }

  WAVEMMA_ANYWHERE HIP_vector_type& operator++() noexcept { return *this += HIP_vector_type(1); }
  WAVEMMA_ANYWHERE HIP_vector_type& operator--() noexcept { return *this -= HIP_vector_type(1); }
  WAVEMMA_ANYWHERE HIP_vector_type operator++(int) noexcept {
    const HIP_vector_type old = *this;
    ++*this;
    return old;
  }
  WAVEMMA_ANYWHERE HIP_vector_type operator--(int) noexcept {
    const HIP_vector_type old = *this;
    --*this;
    return old;
  }
};

// The operators are templates, so that a program's own take precedence.
#define WAVEMMA_FOR_VECTORS                                                    \
  template <class T, unsigned kSize, class Vector = HIP_vector_type<T, kSize>> \
  WAVEMMA_ANYWHERE
#define WAVEMMA_OPERATOR(op)                                                                                         \
  WAVEMMA_FOR_VECTORS Vector& operator op## = (HIP_vector_type<T, kSize> & a, const HIP_vector_type<T, kSize>& b) {  \
    a.data op## = b.data;                                                                                            \
    return a;                                                                                                        \
  }                                                                                                                  \
  WAVEMMA_FOR_VECTORS Vector& operator op## = (HIP_vector_type<T, kSize> & a, wavemma_hip::Like<T> b) {              \
    return a op## = Vector(b);                                                                                       \
  }                                                                                                                  \
  WAVEMMA_FOR_VECTORS Vector operator op(HIP_vector_type<T, kSize> a, const HIP_vector_type<T, kSize>& b) {          \
    return a op## = b;                                                                                               \
  }                                                                                                                  \
  WAVEMMA_FOR_VECTORS Vector operator op(HIP_vector_type<T, kSize> a, wavemma_hip::Like<T> b) { return a op## = b; } \
  WAVEMMA_FOR_VECTORS Vector operator op(wavemma_hip::Like<T> a, const HIP_vector_type<T, kSize>& b) {               \
    return Vector(a) op b;                                                                                           \
  }
WAVEMMA_FOR_EACH_OPERATOR(WAVEMMA_OPERATOR)
#undef WAVEMMA_OPERATOR
#undef WAVEMMA_FOR_EACH_OPERATOR

WAVEMMA_FOR_VECTORS Vector operator-(HIP_vector_type<T, kSize> a) {
  for (unsigned i = 0; i < kSize; ++i) a.data[i] = -a.data[i];
  return a;
}
WAVEMMA_FOR_VECTORS Vector operator~(const HIP_vector_type<T, kSize>& a) { return a ^ static_cast<T>(~T{}); }

WAVEMMA_FOR_VECTORS bool operator==(const HIP_vector_type<T, kSize>& a, const HIP_vector_type<T, kSize>& b) {
  for (unsigned i = 0; i < kSize; ++i) {
    if (a.data[i] != b.data[i]) return false;
  }
  return true;
}
WAVEMMA_FOR_VECTORS bool operator==(const HIP_vector_type<T, kSize>& a, wavemma_hip::Like<T> b) {
  return a == Vector(b);
}
WAVEMMA_FOR_VECTORS bool operator==(wavemma_hip::Like<T> a, const HIP_vector_type<T, kSize>& b) {
  return Vector(a) == b;
}
WAVEMMA_FOR_VECTORS bool operator!=(const HIP_vector_type<T, kSize>& a, const HIP_vector_type<T, kSize>& b) {
  return !(a == b);
}
WAVEMMA_FOR_VECTORS bool operator!=(const HIP_vector_type<T, kSize>& a, wavemma_hip::Like<T> b) { return !(a == b); }
WAVEMMA_FOR_VECTORS bool operator!=(wavemma_hip::Like<T> a, const HIP_vector_type<T, kSize>& b) { return !(a == b); }
#undef WAVEMMA_FOR_VECTORS

// As a template, a make_ function costs no compile time until it is called.
#define WAVEMMA_VECTOR(name, T, size, parameters, ...)             \
  using name##size = HIP_vector_type<T, size>;                     \
  template <class Vector = name##size>                             \
  WAVEMMA_ANYWHERE constexpr Vector make_##name##size parameters { \
    return Vector(__VA_ARGS__);                                    \
  }
#define WAVEMMA_VECTORS(name, T)                       \
  WAVEMMA_VECTOR(name, T, 1, (T x), x)                 \
  WAVEMMA_VECTOR(name, T, 2, (T x, T y), x, y)         \
  WAVEMMA_VECTOR(name, T, 3, (T x, T y, T z), x, y, z) \
  WAVEMMA_VECTOR(name, T, 4, (T x, T y, T z, T w), x, y, z, w)
WAVEMMA_VECTORS(char, char)
WAVEMMA_VECTORS(uchar, unsigned char)
WAVEMMA_VECTORS(short, short)
WAVEMMA_VECTORS(ushort, unsigned short)
WAVEMMA_VECTORS(int, int)
WAVEMMA_VECTORS(uint, unsigned)
WAVEMMA_VECTORS(long, long)
WAVEMMA_VECTORS(ulong, unsigned long)
WAVEMMA_VECTORS(longlong, long long)
WAVEMMA_VECTORS(ulonglong, unsigned long long)
WAVEMMA_VECTORS(float, float)
WAVEMMA_VECTORS(double, double)
#undef WAVEMMA_VECTORS
#undef WAVEMMA_VECTOR

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using ullong = unsigned long long;
