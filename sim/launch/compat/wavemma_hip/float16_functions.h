// The functions that __half and __hip_bfloat16 share, as macros over the scalar T and its pair T2.
// They are overloads and not templates, so that arguments convert as they do with ROCm.
#pragma once

#include <wavemma_hip/float16_operators.h>

/// `name` computes `result` from `a`, `b` and `c`; `pair_name` does so for each element.
#define WAVEMMA_UNARY(WHERE, T, T2, name, pair_name, ...) \
  WHERE T name(T a) { return __VA_ARGS__; }               \
  WHERE T2 pair_name(T2 a) { return {name(a.x), name(a.y)}; }
#define WAVEMMA_BINARY(WHERE, T, T2, name, pair_name, ...) \
  WHERE T name(T a, T b) { return __VA_ARGS__; }           \
  WHERE T2 pair_name(T2 a, T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define WAVEMMA_TERNARY(WHERE, T, T2, name, pair_name, ...) \
  WHERE T name(T a, T b, T c) { return __VA_ARGS__; }       \
  WHERE T2 pair_name(T2 a, T2 b, T2 c) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }

#define WAVEMMA_ARITHMETIC(T, T2, name, op)                       \
  WAVEMMA_ANYWHERE T __h##name(T a, T b) { return a op b; }       \
  WAVEMMA_ANYWHERE T2 __h##name##2(T2 a, T2 b) { return a op b; } \
  WAVEMMA_BINARY(WAVEMMA_ANYWHERE, T, T2, __h##name##_sat, __h##name##2_sat, wavemma_hip::saturated(a op b))

/// `name` is false for a NaN and `name`u is true; `opposite` is the operator that holds when neither does.
#define WAVEMMA_ORDER(T, T2, name, op, opposite)                             \
  WAVEMMA_ANYWHERE bool __h##name(T a, T b) { return float(a) op float(b); } \
  WAVEMMA_ANYWHERE bool __h##name##u(T a, T b) { return !(float(a) opposite float(b)); }

/// A comparison of pairs that gives 1 or 0 in each element.
#define WAVEMMA_EACH(T2, name) \
  WAVEMMA_ANYWHERE T2 __h##name##2(T2 a, T2 b) { return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))}; }
/// One that holds if `test` does for both elements.
#define WAVEMMA_BOTH(T2, name, test) \
  WAVEMMA_ANYWHERE bool __hb##name##2(T2 a, T2 b) { return __h##test(a.x, b.x) && __h##test(a.y, b.y); }

// clang-format off
#define WAVEMMA_FLOAT16_FUNCTIONS(T, T2)                                                                         \
  WAVEMMA_ARITHMETIC(T, T2, add, +)                                                                              \
  WAVEMMA_ARITHMETIC(T, T2, sub, -)                                                                              \
  WAVEMMA_ARITHMETIC(T, T2, mul, *)                                                                              \
  WAVEMMA_BINARY(WAVEMMA_ANYWHERE, T, T2, __hdiv, __h2div, a / b)                                                \
  WAVEMMA_UNARY(WAVEMMA_ANYWHERE, T, T2, hrcp, h2rcp, T(1.F) / a)                                                \
  WAVEMMA_UNARY(WAVEMMA_ANYWHERE, T, T2, __hneg, __hneg2, -a)                                                    \
  WAVEMMA_UNARY(WAVEMMA_ANYWHERE, T, T2, __habs, __habs2, wavemma_hip::without_sign(a))                          \
  WAVEMMA_ORDER(T, T2, lt, <, >=)                                                                                \
  WAVEMMA_ORDER(T, T2, le, <=, >)                                                                                \
  WAVEMMA_ORDER(T, T2, gt, >, <=)                                                                                \
  WAVEMMA_ORDER(T, T2, ge, >=, <)                                                                                \
  WAVEMMA_ORDER(T, T2, ne, !=, ==) /* Both hold for a NaN. */                                                    \
  WAVEMMA_ANYWHERE bool __heq(T a, T b) { return float(a) == float(b); }                                         \
  WAVEMMA_ANYWHERE bool __hequ(T a, T b) { return !__builtin_islessgreater(float(a), float(b)); }                \
  WAVEMMA_ANYWHERE bool __hisnan(T a) { return __builtin_isnan(float(a)); }                                      \
  WAVEMMA_EACH(T2, eq) WAVEMMA_EACH(T2, ne) WAVEMMA_EACH(T2, lt) WAVEMMA_EACH(T2, le) WAVEMMA_EACH(T2, ge)       \
  WAVEMMA_EACH(T2, equ) WAVEMMA_EACH(T2, neu) WAVEMMA_EACH(T2, ltu) WAVEMMA_EACH(T2, leu)                        \
  WAVEMMA_EACH(T2, gtu) WAVEMMA_EACH(T2, geu)                                                                    \
  WAVEMMA_BOTH(T2, eq, eq) WAVEMMA_BOTH(T2, ne, ne) WAVEMMA_BOTH(T2, lt, lt) WAVEMMA_BOTH(T2, le, le)            \
  WAVEMMA_BOTH(T2, gt, gt) WAVEMMA_BOTH(T2, ge, ge)                                                              \
  WAVEMMA_ANYWHERE float __low2float(T2 a) { return a.x; }                                                       \
  WAVEMMA_ANYWHERE float __high2float(T2 a) { return a.y; }                                                      \
  WAVEMMA_ANYWHERE T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }

/// Those whose names hold the type's: `word` is half or bfloat16.
#define WAVEMMA_FLOAT16_PACKING(T, T2, word)                                                                     \
  WAVEMMA_ANYWHERE float __##word##2float(T a) { return a; }                                                     \
  WAVEMMA_ANYWHERE T __float2##word(float a) { return a; }                                                       \
  WAVEMMA_ANYWHERE T __float2##word##_rn(float a) { return a; }                                                  \
  WAVEMMA_ANYWHERE T __double2##word(double a) { return a; }                                                     \
  WAVEMMA_ANYWHERE short __##word##_as_short(T a) { return wavemma_hip::bits_as<short>(a); }                     \
  WAVEMMA_ANYWHERE unsigned short __##word##_as_ushort(T a) { return wavemma_hip::bits_as<unsigned short>(a); }  \
  WAVEMMA_ANYWHERE T __short_as_##word(short a) { return wavemma_hip::bits_as<T>(a); }                           \
  WAVEMMA_ANYWHERE T __ushort_as_##word(unsigned short a) { return wavemma_hip::bits_as<T>(a); }                 \
  WAVEMMA_ANYWHERE T2 make_##word##2(T x, T y) { return {x, y}; }                                                \
  WAVEMMA_ANYWHERE T2 __halves2##word##2(T x, T y) { return {x, y}; }                                            \
  WAVEMMA_ANYWHERE T2 __##word##2##word##2(T a) { return {a, a}; }                                               \
  WAVEMMA_ANYWHERE T2 __float2##word##2_rn(float a) { return {a, a}; }                                           \
  WAVEMMA_ANYWHERE T2 __floats2##word##2_rn(float x, float y) { return {x, y}; }                                 \
  WAVEMMA_ANYWHERE T2 __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                                     \
  WAVEMMA_ANYWHERE float2 __##word##22float2(T2 a) { return {a.x, a.y}; }                                        \
  WAVEMMA_ANYWHERE T __low2##word(T2 a) { return a.x; }                                                          \
  WAVEMMA_ANYWHERE T __high2##word(T2 a) { return a.y; }                                                         \
  WAVEMMA_ANYWHERE T2 __low2##word##2(T2 a) { return {a.x, a.x}; }                                               \
  WAVEMMA_ANYWHERE T2 __high2##word##2(T2 a) { return {a.y, a.y}; }                                              \
  WAVEMMA_ANYWHERE T2 __lows2##word##2(T2 a, T2 b) { return {a.x, b.x}; }                                        \
  WAVEMMA_ANYWHERE T2 __highs2##word##2(T2 a, T2 b) { return {a.y, b.y}; }

/// Device code only. `Native` is the type in which T computes, and `suffix` is ocml's name for it.
#define WAVEMMA_OCML(T, T2, Native, suffix, name)                                                                \
  extern "C" __device__ Native __ocml_##name##_##suffix(Native);                                                 \
  WAVEMMA_UNARY(WAVEMMA_DEVICE, T, T2, h##name, h2##name,                                                        \
                __ocml_##name##_##suffix(wavemma_hip::Float16<T>::native(a)))
#define WAVEMMA_FLOAT16_DEVICE_FUNCTIONS(T, T2, Native, suffix)                                                  \
  WAVEMMA_OCML(T, T2, Native, suffix, sqrt) WAVEMMA_OCML(T, T2, Native, suffix, rsqrt)                           \
  WAVEMMA_OCML(T, T2, Native, suffix, exp) WAVEMMA_OCML(T, T2, Native, suffix, exp2)                             \
  WAVEMMA_OCML(T, T2, Native, suffix, exp10) WAVEMMA_OCML(T, T2, Native, suffix, log)                            \
  WAVEMMA_OCML(T, T2, Native, suffix, log2) WAVEMMA_OCML(T, T2, Native, suffix, log10)                           \
  WAVEMMA_OCML(T, T2, Native, suffix, sin) WAVEMMA_OCML(T, T2, Native, suffix, cos)                              \
  WAVEMMA_OCML(T, T2, Native, suffix, floor) WAVEMMA_OCML(T, T2, Native, suffix, ceil)                           \
  WAVEMMA_OCML(T, T2, Native, suffix, trunc) WAVEMMA_OCML(T, T2, Native, suffix, rint)                           \
  WAVEMMA_TERNARY(WAVEMMA_DEVICE, T, T2, __hfma, __hfma2, wavemma_hip::fused(a, b, c))                           \
  WAVEMMA_TERNARY(WAVEMMA_DEVICE, T, T2, __hfma_sat, __hfma2_sat, wavemma_hip::saturated(__hfma(a, b, c)))       \
  WAVEMMA_DEVICE T atomicAdd(T* address, T value) { return wavemma_hip::add_by_exchange(address, value); }       \
  WAVEMMA_DEVICE T2 atomicAdd(T2* address, T2 value) { return wavemma_hip::add_by_exchange(address, value); }    \
  WAVEMMA_DEVICE T unsafeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }
// clang-format on

namespace wavemma_hip {

/// Clamps to [0, 1]. A NaN and -0 pass.
template <class T>
WAVEMMA_ANYWHERE T saturated(T a) {
  if (float(a) < 0) return T(0.F);
  return float(a) > 1 ? T(1.F) : a;
}

template <class T>
WAVEMMA_ANYWHERE T without_sign(T a) {
  return bits_as<T>(static_cast<uint16_t>(bits_as<uint16_t>(a) & 0x7fff));
}

#ifdef __HIP__
/// One rounding in the type in which T computes, so a bfloat16 result is rounded twice.
template <class T>
WAVEMMA_DEVICE T fused(T a, T b, T c) {
  return __builtin_elementwise_fma(Float16<T>::native(a), Float16<T>::native(b), Float16<T>::native(c));
}

template <class T>
WAVEMMA_DEVICE T add_by_exchange(T* address, T value) {
  auto* const word = reinterpret_cast<BitsOf<T>*>(address);
  BitsOf<T> old = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  while (!__hip_atomic_compare_exchange_strong(word, &old, bits_as<BitsOf<T>>(bits_as<T>(old) + value),
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
  }
  return bits_as<T>(old);
}
#endif

}  // namespace wavemma_hip
