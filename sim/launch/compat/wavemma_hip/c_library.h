// The C library's functions that device code may call, clocks, and what the C++ ABI asks for.
#pragma once

#include <wavemma_hip/language.h>

extern "C" {
__device__ uint64_t __ockl_fprintf_stderr_begin();
__device__ uint64_t __ockl_fprintf_append_string_n(uint64_t message, const char* text, uint64_t bytes, uint32_t last);
__device__ uint64_t __ockl_fprintf_append_args(uint64_t message, uint32_t count, uint64_t, uint64_t, uint64_t, uint64_t,
                                               uint64_t, uint64_t, uint64_t, uint32_t last);

// Virtual tables name these.
__device__ __attribute__((weak, noreturn, nodebug)) void __cxa_pure_virtual() { __builtin_trap(); }
__device__ __attribute__((weak, noreturn, nodebug)) void __cxa_deleted_virtual() { __builtin_trap(); }
}

namespace wavemma_hip {

WAVEMMA_DEVICE uint64_t append_text(uint64_t message, const char* text, bool last = false) {
  uint64_t length = 0;
  while (text[length] != 0) ++length;
  return __ockl_fprintf_append_string_n(message, text, length + 1, last);
}

/// Not inlined: the hostcalls are far longer than most kernels.
__device__ inline __attribute__((noinline, nodebug)) void print_failed_assertion(const char* condition,
                                                                                 const char* file, unsigned line,
                                                                                 const char* function) {
  uint64_t message = append_text(__ockl_fprintf_stderr_begin(), "%s:%u: %s: Device-side assertion `%s' failed.\n");
  message = append_text(message, file);
  message = __ockl_fprintf_append_args(message, 1, line, 0, 0, 0, 0, 0, 0, false);
  message = append_text(message, function);
  append_text(message, condition, true);
}

}  // namespace wavemma_hip

WAVEMMA_DEVICE void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
  wavemma_hip::print_failed_assertion(condition, file, line, function);
  __builtin_trap();
}
WAVEMMA_DEVICE void __trap() { __builtin_trap(); }
WAVEMMA_DEVICE void abort() { __builtin_trap(); }

WAVEMMA_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
WAVEMMA_DEVICE void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

WAVEMMA_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
WAVEMMA_DEVICE long long clock() { return clock64(); }
WAVEMMA_DEVICE long long __clock64() { return clock64(); }
WAVEMMA_DEVICE long long __clock() { return clock64(); }
WAVEMMA_DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }

// These hints to the cache change nothing on AMD's GPUs.
#define WAVEMMA_LOAD(name)                  \
  template <class T>                        \
  WAVEMMA_DEVICE T name(const T* address) { \
    return *address;                        \
  }
WAVEMMA_LOAD(__ldg)
WAVEMMA_LOAD(__ldca)
WAVEMMA_LOAD(__ldcg)
WAVEMMA_LOAD(__ldcs)
#undef WAVEMMA_LOAD
