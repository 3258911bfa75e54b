// Streams, host functions and events.
#include <algorithm>

#include "tools/hip/runtime/work.h"

using namespace wavemma::hip;

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return api([&](Runtime& runtime) {
    require(flags == hipStreamDefault || flags == hipStreamNonBlocking);
    at(stream) =
        runtime.streams.add({.flags = flags, .priority = std::clamp(priority, -1, 1), .device = this_thread().device});
  });
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, hipStreamDefault); }
hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 1;
  if (greatest != nullptr) *greatest = -1;
  return hipSuccess;
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  return api([&](Runtime& runtime) { runtime.streams.remove(stream); });
}
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return api([&](Runtime& runtime) { at(flags) = runtime.stream(stream).flags; });
}
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return api([&](Runtime& runtime) { at(priority) = runtime.stream(stream).priority; });
}
hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return api([&](Runtime& runtime) { at(device) = runtime.stream(stream).device; });
}
int hipGetStreamDeviceId(hipStream_t stream) {
  int device = -1;
  return hipStreamGetDevice(stream, &device) == hipSuccess ? device : -1;
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return api([&](Runtime& runtime) { runtime.synchronize(stream); });
}
hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return api([&](Runtime& runtime) {
    Stream& waiting = runtime.stream(stream);
    const std::shared_ptr<Capture>& capture = runtime.events[event].capture;
    if (!capture || capture->status == hipStreamCaptureStatusNone) return;
    require(&waiting != &runtime.default_stream, hipErrorStreamCaptureImplicit);
    require(waiting.capture() == nullptr || waiting.capture() == capture.get(), hipErrorStreamCaptureMerge);
    waiting.last_capture = capture;
  });
}
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(callback != nullptr && flags == 0);
    require(runtime.stream(stream).capture() == nullptr, hipErrorStreamCaptureUnsupported);
    host_work([=, fault = runtime.fault] { callback(stream, fault, data); })(runtime);
  });
}
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return api([&](Runtime& runtime) {
    require(function != nullptr);
    runtime.enqueue(stream, host_work([=] { function(data); }));
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  constexpr unsigned kKnown = hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess |
                              hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
  return api([&](Runtime& runtime) {
    require((flags & ~kKnown) == 0);
    at(event) = runtime.events.add({.flags = flags});
  });
}
hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, hipEventDefault); }
hipError_t hipEventDestroy(hipEvent_t event) {
  return api([&](Runtime& runtime) { runtime.events.remove(event); });
}
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags) {
  return api([&](Runtime& runtime) {
    const Stream& own = runtime.stream(stream);
    const bool only_orders = own.capture() != nullptr && flags != hipEventRecordExternal;
    runtime.events[event].capture = only_orders ? own.last_capture : nullptr;
    if (!only_orders) runtime.enqueue(stream, record_work(event));
  });
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return hipEventRecordWithFlags(event, stream); }
hipError_t hipEventSynchronize(hipEvent_t event) {
  return api([&](Runtime& runtime) {
    require(runtime.events.has(event), hipErrorInvalidHandle);
    runtime.synchronize();
  });
}
hipError_t hipEventQuery(hipEvent_t event) { return hipEventSynchronize(event); }

// The time is the model's, and says nothing of a GPU's.
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return api([&](Runtime& runtime) {
    const auto time_of = [&](hipEvent_t handle) {
      const Event& event = runtime.events[handle];
      require(event.time && (event.flags & hipEventDisableTiming) == 0, hipErrorInvalidHandle);
      return *event.time;
    };
    at(milliseconds) = std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}
