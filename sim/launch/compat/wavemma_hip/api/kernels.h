// Modules, launches and occupancy. A `kernel` is the address of a `__global__` function's stub on the host.
#pragma once

#include <hip/linker_types.h>
#include <wavemma_hip/api/devices.h>
#include <wavemma_hip/api/launch_config.h>

// The keys of `extra`, which passes the arguments as one block of bytes.
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void*)0x01)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void*)0x02)
#define HIP_LAUNCH_PARAM_END ((void*)0x03)

#define hipOccupancyDefault 0x00
#define hipOccupancyDisableCachingOverride 0x01
#define hipExtAnyOrderLaunch 0x01

enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize = 8,
  hipFuncAttributePreferredSharedMemoryCarveout,
  hipFuncAttributeMax
};

struct hipFuncAttributes {
  int binaryVersion, cacheModeCA;
  size_t constSizeBytes, localSizeBytes;
  int maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
  size_t sharedSizeBytes;
};

WAVEMMA_API hipError_t hipModuleLoad(hipModule_t* module, const char* path);
WAVEMMA_API hipError_t hipModuleLoadData(hipModule_t* module, const void* image);
WAVEMMA_API hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned count,
                                           hipJitOption* options, void** values);
WAVEMMA_API hipError_t hipModuleUnload(hipModule_t module);
WAVEMMA_API hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name);
WAVEMMA_API hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module, const char* name);
WAVEMMA_API hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* kernel);
WAVEMMA_API const char* hipKernelNameRef(hipFunction_t function);
WAVEMMA_API const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t stream);

WAVEMMA_API hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function);
WAVEMMA_API hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel);
WAVEMMA_API hipError_t hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute, int value);
WAVEMMA_API hipError_t hipFuncSetCacheConfig(const void* kernel, hipFuncCache_t preference);
WAVEMMA_API hipError_t hipFuncSetSharedMemConfig(const void* kernel, hipSharedMemConfig banks);

// clang turns kernel<<<...>>>(...) into these three.
WAVEMMA_API hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds = 0, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds, hipStream_t* stream);
WAVEMMA_API hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds = 0,
                                       hipStream_t stream = nullptr);

WAVEMMA_API hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                                  unsigned lds, hipStream_t stream);
WAVEMMA_API hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* kernel, void** arguments);
WAVEMMA_API hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds,
                                          hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags);
WAVEMMA_API hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                             unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds,
                                             hipStream_t stream, void** arguments, void** extra);
WAVEMMA_API hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                                        unsigned grid_z, unsigned block_x, unsigned block_y,
                                                        unsigned block_z, unsigned lds, hipStream_t stream,
                                                        void** arguments);
WAVEMMA_API hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG* config, hipFunction_t function, void** arguments,
                                            void** extra);
/// Its grid counts work-items, not workgroups.
WAVEMMA_API hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t items_x, uint32_t items_y,
                                                uint32_t items_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                                                size_t lds, hipStream_t stream, void** arguments, void** extra,
                                                hipEvent_t start = nullptr, hipEvent_t stop = nullptr,
                                                uint32_t flags = 0);

WAVEMMA_API hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int block,
                                                                    size_t lds);
WAVEMMA_API hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int block,
                                                                             size_t lds,
                                                                             unsigned flags = hipOccupancyDefault);
WAVEMMA_API hipError_t hipOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* kernel, size_t lds,
                                                         int block_limit);
WAVEMMA_API hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                                          int block, size_t lds);
WAVEMMA_API hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, hipFunction_t function,
                                                                                   int block, size_t lds,
                                                                                   unsigned flags);
WAVEMMA_API hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* grid, int* block, hipFunction_t function,
                                                               size_t lds, int block_limit);
WAVEMMA_API hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, hipFunction_t function,
                                                                        size_t lds, int block_limit, unsigned flags);

// The same for a kernel of any type.

template <class Kernel>
hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, Kernel* kernel) {
  return hipFuncGetAttributes(attributes, (const void*)kernel);
}
template <class Kernel>
hipError_t hipFuncSetAttribute(Kernel* kernel, hipFuncAttribute attribute, int value) {
  return hipFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class Kernel>
hipError_t hipLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t lds = 0,
                           hipStream_t stream = nullptr) {
  return hipLaunchKernel((const void*)kernel, grid, block, arguments, lds, stream);
}
template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments, unsigned lds,
                                      hipStream_t stream) {
  return hipLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, lds, stream);
}
template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int block, size_t lds) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, block, lds);
}
template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Kernel kernel, int block, size_t lds,
                                                                 unsigned flags) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, block, lds, flags);
}
template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel kernel, size_t lds = 0,
                                             int block_limit = 0) {
  return hipOccupancyMaxPotentialBlockSize(grid, block, (const void*)kernel, lds, block_limit);
}
template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, Kernel kernel, size_t lds = 0,
                                                      int block_limit = 0, unsigned /*flags*/ = 0) {
  return hipOccupancyMaxPotentialBlockSize(grid, block, kernel, lds, block_limit);
}

/// Converts each argument to its parameter's type, as a call would.
template <class... Parameters, class... Arguments>
hipError_t hipLaunchKernelEx(const hipLaunchConfig_t* config, void (*kernel)(Parameters...), Arguments&&... arguments) {
  return [&](Parameters... values) {
    void* addresses[] = {(void*)&values..., nullptr};
    return hipLaunchKernelExC(config, (const void*)kernel, addresses);
  }(static_cast<Arguments&&>(arguments)...);
}
