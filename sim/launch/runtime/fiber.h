// Fibers, from the module's two functions and a stack. Under AddressSanitizer each change of stack is announced to it.
#pragma once

#include <cstddef>
#include <span>

#include "wavemma/sim/launch/jit/jit.h"

#if defined(__SANITIZE_ADDRESS__)
#define WAVEMMA_HAS_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WAVEMMA_HAS_ASAN
#endif
#endif
#ifdef WAVEMMA_HAS_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace wavemma {

struct Fiber {
  void* context = nullptr;
  std::span<std::byte> stack;
};

/// One thread's switches between its own stack and those of fibers. A fiber never returns: it is abandoned.
class FiberSwitcher {
 public:
  explicit FiberSwitcher(const Jit& jit) : jit_(jit) {}

  /// The stack may be that of an abandoned fiber. The body must call `arrive` first.
  [[nodiscard]] Fiber make(std::span<std::byte> stack, void (*body)(FiberSwitch)) const {
#ifdef WAVEMMA_HAS_ASAN
    ASAN_UNPOISON_MEMORY_REGION(stack.data(), stack.size());
#endif
    return {.context = jit_.make_fiber(stack.data() + stack.size(), stack.size(), body), .stack = stack};
  }

  /// Runs the fiber until it yields. The first time, its body gets `data`.
  void resume(Fiber& fiber, void* data) {  // NOLINT(readability-make-member-function-const): not under ASan.
#ifdef WAVEMMA_HAS_ASAN
    __sanitizer_start_switch_fiber(&fake_stack_, fiber.stack.data(), fiber.stack.size());
#endif
    fiber.context = jit_.switch_to(fiber.context, data).from;
#ifdef WAVEMMA_HAS_ASAN
    __sanitizer_finish_switch_fiber(fake_stack_, nullptr, nullptr);
#endif
  }

  // These run on a fiber.
  void arrive(FiberSwitch from) {
    thread_ = from.from;
#ifdef WAVEMMA_HAS_ASAN
    __sanitizer_finish_switch_fiber(fake_stack_, &thread_stack_, &thread_stack_bytes_);
#endif
  }

  void yield() {
#ifdef WAVEMMA_HAS_ASAN
    __sanitizer_start_switch_fiber(&fake_stack_, thread_stack_, thread_stack_bytes_);
#endif
    arrive(jit_.switch_to(thread_, nullptr));
  }

 private:
  const Jit& jit_;
  void* thread_ = nullptr;
#ifdef WAVEMMA_HAS_ASAN
  const void* thread_stack_ = nullptr;
  std::size_t thread_stack_bytes_ = 0;
  void* fake_stack_ = nullptr;  ///< The thread's, which the fibers share: an abandoned one could not free its own.
#endif
};

}  // namespace wavemma
