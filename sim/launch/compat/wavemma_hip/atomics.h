// Relaxed atomics on global memory and LDS. Each returns the old value.
#pragma once

#include <type_traits>

#define WAVEMMA_ATOMIC(name, builtin, scope)                                                     \
  template <class T>                                                                             \
    requires std::is_arithmetic_v<T>                                                             \
  WAVEMMA_DEVICE T name(T* address, std::type_identity_t<T> value) {                             \
    return __hip_atomic_##builtin(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope); \
  }
#define WAVEMMA_ATOMICS(name, builtin)             \
  WAVEMMA_ATOMIC(name, builtin, AGENT)             \
  WAVEMMA_ATOMIC(name##_block, builtin, WORKGROUP) \
  WAVEMMA_ATOMIC(name##_system, builtin, SYSTEM)
WAVEMMA_ATOMICS(atomicAdd, fetch_add)
WAVEMMA_ATOMICS(atomicSub, fetch_sub)
WAVEMMA_ATOMICS(atomicMin, fetch_min)
WAVEMMA_ATOMICS(atomicMax, fetch_max)
WAVEMMA_ATOMICS(atomicAnd, fetch_and)
WAVEMMA_ATOMICS(atomicOr, fetch_or)
WAVEMMA_ATOMICS(atomicXor, fetch_xor)
WAVEMMA_ATOMICS(atomicExch, exchange)
WAVEMMA_ATOMIC(safeAtomicAdd, fetch_add, AGENT)
WAVEMMA_ATOMIC(unsafeAtomicAdd, fetch_add, AGENT)
WAVEMMA_ATOMIC(atomicAddNoRet, fetch_add, AGENT)
#undef WAVEMMA_ATOMICS
#undef WAVEMMA_ATOMIC

template <class T>
WAVEMMA_DEVICE T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}

WAVEMMA_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
WAVEMMA_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
