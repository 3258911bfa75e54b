// Relaxed atomics on global memory and LDS. Each returns the old value.
#pragma once

#include <wavemma_hip/traits.h>

namespace wavemma_hip {

/// Stores `value` for as long as `replaces(old)` holds and the store has not succeeded.
template <int kScope, class T, class Predicate>
WAVEMMA_DEVICE T replace_if(T* address, T value, Predicate replaces) {
  T old = __hip_atomic_load(address, __ATOMIC_RELAXED, kScope);
  while (replaces(old) &&
         !__hip_atomic_compare_exchange_strong(address, &old, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, kScope)) {
  }
  return old;
}

template <class T>
WAVEMMA_DEVICE bool is_below(T a, T b) {
  return a < b || (a == 0 && b == 0 && __builtin_signbit(a));
}

/// For floats ROCm compares as C does, so a NaN neither replaces nor is replaced. -0 counts as less than +0.
template <int kScope, bool kMaximum, class T>
WAVEMMA_DEVICE T atomic_extreme(T* address, T value) {
  if constexpr (std::is_floating_point<T>::value) {
    return replace_if<kScope>(address, value, [=](T old) WAVEMMA_KEYWORD(always_inline, nodebug) {
      return kMaximum ? is_below(old, value) : is_below(value, old);
    });
  } else if constexpr (kMaximum) {
    return __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, kScope);
  } else {
    return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, kScope);
  }
}

}  // namespace wavemma_hip

#define WAVEMMA_ATOMIC(name, ...)                                       \
  template <class T, wavemma_hip::If<std::is_arithmetic<T>::value> = 0> \
  WAVEMMA_DEVICE T name(T* address, wavemma_hip::Like<T> value) {       \
    return __VA_ARGS__;                                                 \
  }
#define WAVEMMA_ATOMICS(suffix, scope)                                                                          \
  WAVEMMA_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, scope))            \
  WAVEMMA_ATOMIC(atomicSub##suffix, __hip_atomic_fetch_add(address, -value, __ATOMIC_RELAXED, scope))           \
  WAVEMMA_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and(address, value, __ATOMIC_RELAXED, scope))            \
  WAVEMMA_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or(address, value, __ATOMIC_RELAXED, scope))              \
  WAVEMMA_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor(address, value, __ATOMIC_RELAXED, scope))            \
  WAVEMMA_ATOMIC(atomicExch##suffix, __hip_atomic_exchange(address, value, __ATOMIC_RELAXED, scope))            \
  WAVEMMA_ATOMIC(atomicMin##suffix, wavemma_hip::atomic_extreme<scope, false>(address, value))                  \
  WAVEMMA_ATOMIC(atomicMax##suffix, wavemma_hip::atomic_extreme<scope, true>(address, value))                   \
  template <class T>                                                                                            \
  WAVEMMA_DEVICE T atomicCAS##suffix(T* address, wavemma_hip::Like<T> expected, wavemma_hip::Like<T> value) {   \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return expected;                                                                                            \
  }
WAVEMMA_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
WAVEMMA_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
WAVEMMA_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)
#undef WAVEMMA_ATOMICS

WAVEMMA_ATOMIC(atomicAddNoRet, atomicAdd(address, value))
WAVEMMA_ATOMIC(safeAtomicAdd, atomicAdd(address, value))
WAVEMMA_ATOMIC(unsafeAtomicAdd, atomicAdd(address, value))
// These four do not tell the zeros apart.
WAVEMMA_ATOMIC(safeAtomicMin,
               wavemma_hip::replace_if<__HIP_MEMORY_SCOPE_AGENT>(address, value,
                                                                 [=](T old) WAVEMMA_KEYWORD(always_inline, nodebug) {
                                                                   return old > value;
                                                                 }))
WAVEMMA_ATOMIC(safeAtomicMax,
               wavemma_hip::replace_if<__HIP_MEMORY_SCOPE_AGENT>(address, value,
                                                                 [=](T old) WAVEMMA_KEYWORD(always_inline, nodebug) {
                                                                   return old < value;
                                                                 }))
WAVEMMA_ATOMIC(unsafeAtomicMin, safeAtomicMin(address, value))
WAVEMMA_ATOMIC(unsafeAtomicMax, safeAtomicMax(address, value))
#undef WAVEMMA_ATOMIC

#if defined(__HIP_DEVICE_COMPILE__) && __has_builtin(__builtin_amdgcn_flat_atomic_fmin_f64)
WAVEMMA_DEVICE double unsafeAtomicMin(double* address, double value) {
  return __builtin_amdgcn_flat_atomic_fmin_f64(address, value);
}
WAVEMMA_DEVICE double unsafeAtomicMax(double* address, double value) {
  return __builtin_amdgcn_flat_atomic_fmax_f64(address, value);
}
#endif

WAVEMMA_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
WAVEMMA_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
