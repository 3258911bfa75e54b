// The state behind HIP's API. Work runs within the call that enqueues it, one call at a time, so every stream is always
// idle. An entry point is
//
//     hipError_t hipStreamDestroy(hipStream_t stream) {
//       return api([&](Runtime& runtime) { runtime.streams.remove(stream); });
//     }
#pragma once

#include <list>
#include <mutex>

#include "tools/hip/runtime/objects.h"
#include "tools/hip/runtime/settings.h"
#include "wavemma/isa/targets/card.h"
#include "wavemma/sim/launch/device.h"

namespace wavemma::hip {

struct ThreadState {
  hipError_t last_error = hipSuccess;
  int device = 0;
  hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
};

[[nodiscard]] ThreadState& this_thread();

struct Runtime {
  /// That of the settings, or else one that the program has code for. The first call decides.
  const Target& target();
  [[nodiscard]] Card card();
  DeviceState& device(int ordinal = this_thread().device);

  /// Also takes the default streams.
  Stream& stream(hipStream_t handle);
  /// Runs the work, or adds it to the stream's capture.
  void enqueue(hipStream_t handle, Work work);
  /// Reports a kernel that did not finish, and refuses a stream that is being captured.
  void synchronize(hipStream_t handle = nullptr);

  std::mutex mutex;
  Settings settings;
  Device memory;  ///< All devices share it.
  std::vector<DeviceState> devices;
  /// Of a kernel that did not finish. It stays until hipDeviceReset, and no more work runs.
  hipError_t fault = hipSuccess;
  std::int64_t last_number = 0;  ///< Of an allocation.
  std::int64_t last_handle = 0;  ///< Of a node or a capture.

  std::map<const void*, Allocation> allocations;
  Handles<hipMemPool_t, Pool, hipErrorInvalidValue> pools;
  Stream default_stream;
  Stream per_thread_stream;
  Handles<hipStream_t, Stream> streams;
  Handles<hipEvent_t, Event> events;
  Handles<hipGraph_t, Graph, hipErrorInvalidValue> graphs;
  Handles<hipGraphExec_t, std::vector<Work>, hipErrorInvalidValue> executables;
  Handles<hipModule_t, Module> modules;
  Handles<hipFunction_t, Function> functions;
  std::list<FatBinary> binaries;
  std::map<const void*, HostSymbol> kernels;
  std::map<const void*, HostSymbol> variables;
};

hipError_t call_api(void (*call)(const void* body, Runtime&), const void* body) noexcept;

/// Runs `body` under the lock. What it throws becomes the result, and the thread's last error.
template <class Body>
hipError_t api(const Body& body) noexcept {
  return call_api([](const void* own, Runtime& runtime) { (*static_cast<const Body*>(own))(runtime); }, &body);
}

/// For a call that has nothing to do on the model.
hipError_t accept(bool is_valid = true) noexcept;

}  // namespace wavemma::hip
