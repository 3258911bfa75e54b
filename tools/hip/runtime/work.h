// The work that streams and graphs take. Each function refuses bad arguments at once.
#pragma once

#include "tools/hip/runtime/runtime.h"

namespace wavemma::hip {

/// Rows of bytes, in slices.
struct Region {
  const void* start = nullptr;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;
};

[[nodiscard]] Work copy_work(Runtime& runtime, Region to, Region from, hipExtent extent, hipMemcpyKind kind);
[[nodiscard]] Work copy_work(Runtime& runtime, const void* to, const void* from, std::size_t bytes, hipMemcpyKind kind);
[[nodiscard]] Work copy_work(Runtime& runtime, const hipMemcpy3DParms& copy);
/// The extent's width counts elements.
[[nodiscard]] Work fill_work(Runtime& runtime, Region to, hipExtent extent, unsigned value, std::size_t element_bytes);

/// It runs without the lock, so it may wait for a thread that calls HIP.
[[nodiscard]] Work host_work(std::function<void()> function);
[[nodiscard]] Work record_work(hipEvent_t event);

struct LaunchRequest {
  dim3 grid;
  dim3 block;
  std::size_t lds = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  bool is_cooperative = false;
  hipError_t bad_shape = hipErrorInvalidConfiguration;  ///< The calls for modules say hipErrorInvalidValue.
};

/// It keeps a copy of the arguments.
[[nodiscard]] Work launch_work(Runtime& runtime, hipFunction_t function, const LaunchRequest& request);

}  // namespace wavemma::hip
