// The CPU's rounding mode and inexact flag, which some kernels put to work.
#pragma once

#include <array>

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace wavemma {

enum class FloatMode {
  kNearest,
  kDown,
  kTowardZero,
  kFlushing,  ///< To nearest, and a subnormal result becomes the zero of its sign.
};

/// Sets this thread's mode while it lives. Make it within a DefaultFloatEnvironment, and around a call that cannot be
/// inlined: compilers move arithmetic across a change of mode.
class ScopedFloatMode {
 public:
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

  explicit ScopedFloatMode(FloatMode mode) : mode_(mode) {
    if (mode_ != FloatMode::kNearest) set(mode_);
  }
  ~ScopedFloatMode() {
    if (mode_ != FloatMode::kNearest) set(FloatMode::kNearest);
  }

 private:
#ifdef __x86_64__
  static void set(FloatMode mode) {
    constexpr std::array<unsigned, 4> kBits{_MM_ROUND_NEAREST, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO,
                                            _MM_FLUSH_ZERO_ON};
    // All flags are set, since an operation that raises a clear one is slow. DefaultFloatEnvironment restores them.
    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | kBits[static_cast<int>(mode)]);
  }
#else
  static void set(FloatMode mode) {
    std::fesetround(mode == FloatMode::kDown         ? FE_DOWNWARD
                    : mode == FloatMode::kTowardZero ? FE_TOWARDZERO
                                                     : FE_TONEAREST);
#ifdef __aarch64__
    constexpr unsigned kFlushToZero = 1U << 24;
    std::fenv_t environment;
    std::fegetenv(&environment);
    environment.__fpcr = (environment.__fpcr & ~kFlushToZero) | (mode == FloatMode::kFlushing ? kFlushToZero : 0);
    std::fesetenv(&environment);
#endif
  }
#endif

  FloatMode mode_;
};

/// Whether no floating-point operation of `compute` is rounded. It must read its inputs from memory, and leave its
/// results there.
template <class Compute>
[[gnu::always_inline]] inline bool computes_exactly(const Compute& compute) {
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() & ~_MM_EXCEPT_INEXACT);
  asm volatile("" : : "r"(&compute) : "memory");
  compute();
  asm volatile("" : : "r"(&compute) : "memory");
  return (_mm_getcsr() & _MM_EXCEPT_INEXACT) == 0;
#else
  std::feclearexcept(FE_INEXACT);
  asm volatile("" : : "r"(&compute) : "memory");
  compute();
  asm volatile("" : : "r"(&compute) : "memory");
  return std::fetestexcept(FE_INEXACT) == 0;
#endif
}

/// False where the modes or the flag have no effect, as under Valgrind.
[[nodiscard]] bool float_modes_work();

}  // namespace wavemma
