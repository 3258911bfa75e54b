#include "tools/hip/runtime/runtime.h"

#include <unistd.h>

#include "tools/hip/runtime/code.h"
#include "tools/hip/runtime/verdict.h"
#include "wavemma/support/error.h"

namespace wavemma::hip {
namespace {

Runtime* start_runtime() try {
  const Settings settings = settings_from_environment();
  return new Runtime{.settings = settings, .devices = std::vector<DeviceState>(settings.devices)};
} catch (const Error& error) {
  say(error.what());
  _exit(2);
}

}  // namespace

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

const Target& Runtime::target() {
  if (settings.target == nullptr) settings.target = &target_for(binaries);
  return *settings.target;
}

Card Runtime::card() {
  Card card = card_of(target());
  card.multiprocessors = settings.multiprocessors.value_or(card.multiprocessors);
  return card;
}

DeviceState& Runtime::device(int ordinal) {
  require(ordinal >= 0 && ordinal < settings.devices, hipErrorInvalidDevice);
  return devices[ordinal];
}

Stream& Runtime::stream(hipStream_t handle) {
  if (handle != nullptr && handle != hipStreamLegacy && handle != hipStreamPerThread) return streams[handle];
  Stream& own = handle == hipStreamPerThread ? per_thread_stream : default_stream;
  own.device = this_thread().device;
  return own;
}

void Runtime::enqueue(hipStream_t handle, Work work) {
  if (Capture* const capture = stream(handle).capture()) {
    require(capture->status == hipStreamCaptureStatusActive, hipErrorStreamCaptureInvalidated);
    std::vector<Node>& nodes = capture->graph.nodes;
    nodes.push_back({.work = std::move(work)});
    if (nodes.size() > 1) nodes.back().after = {nodes.size() - 2};
    return;
  }
  require(fault == hipSuccess, fault);
  work(*this);
}

void Runtime::synchronize(hipStream_t handle) {
  if (Capture* const capture = stream(handle).capture()) {
    capture->status = hipStreamCaptureStatusInvalidated;
    throw Refusal{hipErrorStreamCaptureUnsupported};
  }
  require(fault == hipSuccess, fault);
}

hipError_t call_api(void (*call)(const void* body, Runtime&), const void* body) noexcept {
  try {
    static Runtime* const runtime = start_runtime();
    const std::scoped_lock lock(runtime->mutex);
    call(body, *runtime);
    return hipSuccess;
  } catch (const Refusal& refusal) {
    return this_thread().last_error = refusal.code;
  } catch (const std::bad_alloc&) {
    return this_thread().last_error = hipErrorOutOfMemory;
  } catch (const std::exception& error) {
    fail(error.what());
    return this_thread().last_error = hipErrorUnknown;
  }
}

hipError_t accept(bool is_valid) noexcept {
  return is_valid ? hipSuccess : this_thread().last_error = hipErrorInvalidValue;
}

}  // namespace wavemma::hip
