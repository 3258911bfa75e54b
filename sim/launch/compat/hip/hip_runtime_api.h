// Enough of the host's API for a program's main() to be parsed. Host code is never compiled or run, so the functions
// take any arguments and do nothing.
#pragma once

#define HIP_VERSION_MAJOR 7
#define HIP_VERSION_MINOR 0
#define HIP_VERSION_PATCH 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)

enum hipError_t {
  hipSuccess,
  hipErrorInvalidValue,
  hipErrorOutOfMemory,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorNotInitialized,
  hipErrorInvalidConfiguration,
  hipErrorInvalidDevice,
  hipErrorInvalidDeviceFunction,
  hipErrorNoDevice,
  hipErrorNotReady,
  hipErrorNotSupported,
  hipErrorLaunchFailure,
  hipErrorUnknown,
};
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};
enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};
enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize, hipFuncAttributePreferredSharedMemoryCarveout };
enum hipStreamCaptureMode { hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed };
enum { hipStreamDefault, hipStreamNonBlocking };
enum { hipEventDefault, hipEventBlockingSync, hipEventDisableTiming };
enum { hipHostMallocDefault, hipHostMallocPortable, hipHostMallocMapped, hipHostRegisterDefault, hipMemAttachGlobal };

using hipDevice_t = int;
using hipDeviceptr_t = void*;
using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
using hipModule_t = struct ihipModule_t*;
using hipFunction_t = struct ihipModuleSymbol_t*;
using hipGraph_t = struct ihipGraph*;
using hipGraphExec_t = struct hipGraphExec*;
#define hipStreamPerThread (hipStream_t{})

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor;
  int major, minor, warpSize, multiProcessorCount, regsPerBlock, l2CacheSize, integrated;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, pciBusID, pciDeviceID, pciDomainID;
};

struct hipFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int numRegs, maxThreadsPerBlock, maxDynamicSharedSizeBytes;
};

namespace wavemma_hip {

struct HostFunction {
  template <class... Arguments>
  hipError_t operator()(Arguments&&...) const {
    return hipErrorNotSupported;
  }
};

}  // namespace wavemma_hip

inline constexpr wavemma_hip::HostFunction hipInit, hipGetLastError, hipPeekAtLastError, hipDriverGetVersion,
    hipRuntimeGetVersion;
inline constexpr wavemma_hip::HostFunction hipGetDevice, hipSetDevice, hipGetDeviceCount, hipGetDeviceProperties,
    hipDeviceGetAttribute, hipDeviceSynchronize, hipDeviceReset;
inline constexpr wavemma_hip::HostFunction hipMallocAsync, hipMallocManaged, hipMallocPitch, hipMallocHost,
    hipHostMalloc, hipHostAlloc, hipHostRegister, hipHostUnregister, hipHostGetDevicePointer, hipFreeAsync, hipFreeHost,
    hipHostFree, hipMemGetInfo, hipMemPrefetchAsync;
inline constexpr wavemma_hip::HostFunction hipMemcpy, hipMemcpyAsync, hipMemcpyWithStream, hipMemcpy2D,
    hipMemcpy2DAsync, hipMemcpyHtoD, hipMemcpyDtoH, hipMemcpyDtoD, hipMemcpyHtoDAsync, hipMemcpyDtoHAsync,
    hipMemcpyToSymbol, hipMemcpyFromSymbol, hipGetSymbolAddress, hipMemset, hipMemsetAsync, hipMemsetD32;
inline constexpr wavemma_hip::HostFunction hipStreamCreate, hipStreamCreateWithFlags, hipStreamCreateWithPriority,
    hipStreamDestroy, hipStreamQuery, hipStreamSynchronize, hipStreamWaitEvent, hipStreamBeginCapture,
    hipStreamEndCapture, hipGraphInstantiate, hipGraphLaunch, hipGraphDestroy, hipGraphExecDestroy;
inline constexpr wavemma_hip::HostFunction hipEventCreate, hipEventCreateWithFlags, hipEventDestroy, hipEventRecord,
    hipEventQuery, hipEventSynchronize, hipEventElapsedTime;
inline constexpr wavemma_hip::HostFunction hipModuleLoad, hipModuleLoadData, hipModuleUnload, hipModuleGetFunction,
    hipModuleLaunchKernel, hipFuncGetAttributes, hipFuncSetAttribute, hipOccupancyMaxPotentialBlockSize,
    hipOccupancyMaxActiveBlocksPerMultiprocessor;

// These two are also used with template arguments, or by their address.
template <class T>
hipError_t hipMalloc(T** memory, size_t bytes) {
  return hipMallocAsync(memory, bytes);
}
hipError_t hipFree(void* memory);

const char* hipGetErrorName(hipError_t error);
const char* hipGetErrorString(hipError_t error);

// What clang turns kernel<<<...>>>(...) into.
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds = 0, hipStream_t stream = nullptr);
extern "C" hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t lds = 0,
                                      hipStream_t stream = nullptr);

#define HIP_SYMBOL(name) name
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) kernel<<<grid, block, lds, stream>>>(__VA_ARGS__)
