// The many ways to launch a kernel.
#include "tools/hip/runtime/code.h"
#include "tools/hip/runtime/verdict.h"
#include "tools/hip/runtime/work.h"

using namespace wavemma::hip;

namespace {

struct CallConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t lds = 0;
  hipStream_t stream = nullptr;
};

/// A launch's arguments may themselves launch. It has no destructor, so that those of statics can still use it.
struct CallStack {
  std::array<CallConfiguration, 16> calls;
  std::size_t depth = 0;
};
thread_local CallStack call_stack;

struct Timing {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
};

void enqueue_launch(Runtime& runtime, hipFunction_t function, const LaunchRequest& request, hipStream_t stream,
                    Timing timing) {
  Work work = launch_work(runtime, function, request);
  for (hipEvent_t event : {timing.start, timing.stop}) require(event == nullptr || runtime.events.has(event));
  if (timing.start != nullptr) runtime.enqueue(stream, record_work(timing.start));
  runtime.enqueue(stream, std::move(work));
  if (timing.stop != nullptr && runtime.fault == hipSuccess) runtime.enqueue(stream, record_work(timing.stop));
}

hipError_t launch_kernel(const void* kernel, const LaunchRequest& request, hipStream_t stream, Timing timing = {}) {
  return api([&](Runtime& runtime) { enqueue_launch(runtime, function_at(runtime, kernel), request, stream, timing); });
}

hipError_t launch_function(hipFunction_t function, LaunchRequest request, hipStream_t stream, Timing timing = {}) {
  request.bad_shape = hipErrorInvalidValue;
  return api([&](Runtime& runtime) { enqueue_launch(runtime, function, request, stream, timing); });
}

bool asks_to_cooperate(const hipLaunchAttribute* attributes, unsigned count) {
  for (unsigned i = 0; attributes != nullptr && i < count; ++i) {
    if (attributes[i].id == hipLaunchAttributeCooperative && attributes[i].val.cooperative != 0) return true;
  }
  return false;
}

}  // namespace

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds, hipStream_t stream) {
  if (call_stack.depth == call_stack.calls.size()) return this_thread().last_error = hipErrorInvalidConfiguration;
  call_stack.calls[call_stack.depth++] = {grid, block, lds, stream};
  return hipSuccess;
}
hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds, hipStream_t* stream) {
  const bool is_missing = call_stack.depth == 0;
  // The stub launches whatever this returns, and an empty grid is refused.
  const CallConfiguration call = is_missing ? CallConfiguration{.grid = 0} : call_stack.calls[--call_stack.depth];
  std::tie(*grid, *block, *lds, *stream) = std::tie(call.grid, call.block, call.lds, call.stream);
  return is_missing ? this_thread().last_error = hipErrorMissingConfiguration : hipSuccess;
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds,
                           hipStream_t stream) {
  return launch_kernel(kernel, {grid, block, lds, arguments}, stream);
}
hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, unsigned lds,
                                      hipStream_t stream) {
  return launch_kernel(kernel, {grid, block, lds, arguments, nullptr, true}, stream);
}
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* kernel, void** arguments) {
  if (config == nullptr) return accept(false);
  return launch_kernel(kernel,
                       {config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments, nullptr,
                        asks_to_cooperate(config->attrs, config->numAttrs)},
                       config->stream);
}
hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds,
                              hipStream_t stream, hipEvent_t start, hipEvent_t stop, int /*flags*/) {
  return launch_kernel(kernel, {grid, block, lds, arguments}, stream, {start, stop});
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds, hipStream_t stream,
                                 void** arguments, void** extra) {
  return launch_function(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, lds, arguments, extra},
                         stream);
}
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds,
                                            hipStream_t stream, void** arguments) {
  return launch_function(
      function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, lds, arguments, nullptr, true}, stream);
}
hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG* config, hipFunction_t function, void** arguments,
                                void** extra) {
  if (config == nullptr) return accept(false);
  const dim3 grid(config->gridDimX, config->gridDimY, config->gridDimZ);
  const dim3 block(config->blockDimX, config->blockDimY, config->blockDimZ);
  return launch_function(
      function,
      {grid, block, config->sharedMemBytes, arguments, extra, asks_to_cooperate(config->attrs, config->numAttrs)},
      config->hStream);
}
hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t items_x, uint32_t items_y, uint32_t items_z,
                                    uint32_t block_x, uint32_t block_y, uint32_t block_z, size_t lds,
                                    hipStream_t stream, void** arguments, void** extra, hipEvent_t start,
                                    hipEvent_t stop, uint32_t /*flags*/) {
  const dim3 block(std::min(block_x, items_x), std::min(block_y, items_y), std::min(block_z, items_z));
  if (block.x == 0 || block.y == 0 || block.z == 0) return accept(false);
  if (items_x % block.x != 0 || items_y % block.y != 0 || items_z % block.z != 0) {
    fail("hipExtModuleLaunchKernel is not implemented for a grid that ends in a partial workgroup");
    return this_thread().last_error = hipErrorNotSupported;
  }
  const dim3 grid(items_x / block.x, items_y / block.y, items_z / block.z);
  return launch_function(function, {grid, block, lds, arguments, extra}, stream, {start, stop});
}
