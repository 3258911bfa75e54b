// float4 and its kin: structs with x, y, z and w, aligned to their size unless they have three members.
#pragma once

namespace wavemma_hip {

template <class T, unsigned kSize>
struct Members;
template <class T>
struct Members<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) Members<T, 2> {
  T x, y;
};
template <class T>
struct Members<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(4 * sizeof(T)) Members<T, 4> {
  T x, y, z, w;
};

}  // namespace wavemma_hip

template <class T, unsigned kSize>
struct HIP_vector_type : wavemma_hip::Members<T, kSize> {
  using Vector = HIP_vector_type;
  using value_type = T;

  HIP_vector_type() = default;
  WAVEMMA_ANYWHERE constexpr explicit HIP_vector_type(T all) : wavemma_hip::Members<T, kSize>{} {
    for (unsigned i = 0; i < kSize; ++i) (*this)[i] = all;
  }
  template <class... Values>
    requires(kSize > 1 && sizeof...(Values) == kSize)
  WAVEMMA_ANYWHERE constexpr HIP_vector_type(Values... values)
      : wavemma_hip::Members<T, kSize>{static_cast<T>(values)...} {}

  WAVEMMA_ANYWHERE constexpr T& operator[](unsigned i) {
    if constexpr (kSize > 3) {
      if (i == 3) return this->w;
    }
    if constexpr (kSize > 2) {
      if (i == 2) return this->z;
    }
    if constexpr (kSize > 1) {
      if (i == 1) return this->y;
    }
    return this->x;
  }
  WAVEMMA_ANYWHERE constexpr const T& operator[](unsigned i) const { return const_cast<Vector&>(*this)[i]; }

#define WAVEMMA_OPERATOR(op)                                                                    \
  friend WAVEMMA_ANYWHERE Vector operator op(Vector a, Vector b) {                              \
    for (unsigned i = 0; i < kSize; ++i) a[i] = a[i] op b[i];                                   \
    return a;                                                                                   \
  }                                                                                             \
  friend WAVEMMA_ANYWHERE Vector operator op(Vector a, T b) { return a op Vector(b); }          \
  friend WAVEMMA_ANYWHERE Vector operator op(T a, Vector b) { return Vector(a) op b; }          \
  friend WAVEMMA_ANYWHERE Vector& operator op## = (Vector & a, Vector b) { return a = a op b; } \
  friend WAVEMMA_ANYWHERE Vector& operator op## = (Vector & a, T b) { return a = a op b; }
  WAVEMMA_OPERATOR(+)
  WAVEMMA_OPERATOR(-)
  WAVEMMA_OPERATOR(*)
  WAVEMMA_OPERATOR(/)
  WAVEMMA_OPERATOR(%)
  WAVEMMA_OPERATOR(&)
  WAVEMMA_OPERATOR(|)
  WAVEMMA_OPERATOR(^)
  WAVEMMA_OPERATOR(<<)
  WAVEMMA_OPERATOR(>>)
#undef WAVEMMA_OPERATOR

  friend WAVEMMA_ANYWHERE Vector operator-(Vector a) {
    for (unsigned i = 0; i < kSize; ++i) a[i] = -a[i];
    return a;
  }
  friend WAVEMMA_ANYWHERE bool operator==(Vector a, Vector b) {
    for (unsigned i = 0; i < kSize; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
};

namespace wavemma_hip {

/// make_float4 and the like. As an object it costs no compile time until it is called.
template <class T, unsigned kSize>
struct MakeVector {
  template <class... Values>
  WAVEMMA_ANYWHERE constexpr HIP_vector_type<T, kSize> operator()(Values... values) const {
    static_assert(sizeof...(Values) == kSize);
    return HIP_vector_type<T, kSize>(static_cast<T>(values)...);
  }
};

}  // namespace wavemma_hip

#define WAVEMMA_VECTOR(name, T, size)          \
  using name##size = HIP_vector_type<T, size>; \
  static constexpr wavemma_hip::MakeVector<T, size> make_##name##size
#define WAVEMMA_VECTORS(name, T) \
  WAVEMMA_VECTOR(name, T, 1);    \
  WAVEMMA_VECTOR(name, T, 2);    \
  WAVEMMA_VECTOR(name, T, 3);    \
  WAVEMMA_VECTOR(name, T, 4)
WAVEMMA_VECTORS(char, char);
WAVEMMA_VECTORS(uchar, unsigned char);
WAVEMMA_VECTORS(short, short);
WAVEMMA_VECTORS(ushort, unsigned short);
WAVEMMA_VECTORS(int, int);
WAVEMMA_VECTORS(uint, unsigned);
WAVEMMA_VECTORS(long, long);
WAVEMMA_VECTORS(ulong, unsigned long);
WAVEMMA_VECTORS(longlong, long long);
WAVEMMA_VECTORS(ulonglong, unsigned long long);
WAVEMMA_VECTORS(float, float);
WAVEMMA_VECTORS(double, double);
#undef WAVEMMA_VECTORS
#undef WAVEMMA_VECTOR

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
