// A kernel's attributes and occupancy.
#include <algorithm>

#include "tools/hip/runtime/code.h"
#include "tools/hip/runtime/occupancy.h"

using namespace wavemma::hip;

namespace {

hipFuncAttributes attributes_of_kernel(const wavemma::Kernel& kernel) {
  const wavemma::Resources resources = kernel.resources();
  return {.localSizeBytes = static_cast<std::size_t>(resources.scratch_bytes),
          .maxDynamicSharedSizeBytes = static_cast<int>(most_dynamic_lds(kernel)),
          .maxThreadsPerBlock = largest_block(kernel),
          .numRegs = resources.vgprs.value_or(0),
          .sharedSizeBytes = static_cast<std::size_t>(resources.lds_bytes)};
}

}  // namespace

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  return api([&](Runtime& runtime) {
    at(attributes) = attributes_of_kernel(runtime.functions[function_at(runtime, kernel)].kernel);
  });
}
hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  return api([&](Runtime& runtime) {
    const hipFuncAttributes all = attributes_of_kernel(runtime.functions[function].kernel);
    std::array<std::size_t, HIP_FUNC_ATTRIBUTE_MAX> values{};
    values[HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock;
    values[HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = all.sharedSizeBytes;
    values[HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = all.localSizeBytes;
    values[HIP_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs;
    values[HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes;
    require(attribute < HIP_FUNC_ATTRIBUTE_MAX);
    at(value) = static_cast<int>(values[attribute]);
  });
}
hipError_t hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute, int value) {
  return api([&](Runtime& runtime) {
    const wavemma::Kernel& own = runtime.functions[function_at(runtime, kernel)].kernel;
    require(attribute == hipFuncAttributeMaxDynamicSharedMemorySize
                ? value >= 0 && std::cmp_less_equal(value, most_dynamic_lds(own))
                : attribute == hipFuncAttributePreferredSharedMemoryCarveout);
  });
}
hipError_t hipFuncSetCacheConfig(const void* kernel, hipFuncCache_t /*preference*/) {
  return accept(kernel != nullptr);
}
hipError_t hipFuncSetSharedMemConfig(const void* kernel, hipSharedMemConfig /*banks*/) {
  return accept(kernel != nullptr);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function, int block,
                                                              size_t lds) {
  return api([&](Runtime& runtime) {
    require(block > 0);
    at(blocks) = resident_workgroups(runtime.functions[function].kernel, block, lds);
  });
}
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, hipFunction_t function, int block,
                                                                       size_t lds, unsigned /*flags*/) {
  return hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block, lds);
}
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int block, size_t lds) {
  hipFunction_t function = nullptr;
  const hipError_t error = hipGetFuncBySymbol(&function, kernel);
  return error != hipSuccess ? error : hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block, lds);
}
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int block, size_t lds,
                                                                 unsigned /*flags*/) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, block, lds);
}

// The largest of the blocks that put most work-items on a multiprocessor.
hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* grid, int* block, hipFunction_t function, size_t lds,
                                                   int block_limit) {
  return api([&](Runtime& runtime) {
    const wavemma::Kernel& kernel = runtime.functions[function].kernel;
    int best = std::min(largest_block(kernel), block_limit > 0 ? block_limit : kLargestBlock);
    const auto items = [&](int size) { return size * resident_workgroups(kernel, size, lds); };
    for (int size = best / kernel.wave() * kernel.wave(); size > 0; size -= kernel.wave()) {
      if (items(size) > items(best)) best = size;
    }
    at(block) = best;
    at(grid) = runtime.card().multiprocessors * resident_workgroups(kernel, best, lds);
  });
}
hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, hipFunction_t function, size_t lds,
                                                            int block_limit, unsigned /*flags*/) {
  return hipModuleOccupancyMaxPotentialBlockSize(grid, block, function, lds, block_limit);
}
hipError_t hipOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* kernel, size_t lds, int block_limit) {
  hipFunction_t function = nullptr;
  const hipError_t error = hipGetFuncBySymbol(&function, kernel);
  return error != hipSuccess ? error : hipModuleOccupancyMaxPotentialBlockSize(grid, block, function, lds, block_limit);
}
