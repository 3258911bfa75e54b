// Error codes.
#pragma once

#include <hip/hip_common.h>

/// X(name, value, text) for each distinct code. The common errors have HIP's texts, since scripts look for them.
#define WAVEMMA_HIP_ERRORS(X)                                                                \
  X(hipSuccess, 0, "no error")                                                               \
  X(hipErrorInvalidValue, 1, "invalid argument")                                             \
  X(hipErrorOutOfMemory, 2, "out of memory")                                                 \
  X(hipErrorNotInitialized, 3, "initialization error")                                       \
  X(hipErrorDeinitialized, 4, "deinitialized")                                               \
  X(hipErrorProfilerDisabled, 5, "profiler disabled")                                        \
  X(hipErrorProfilerNotInitialized, 6, "profiler not initialized")                           \
  X(hipErrorProfilerAlreadyStarted, 7, "profiler already started")                           \
  X(hipErrorProfilerAlreadyStopped, 8, "profiler already stopped")                           \
  X(hipErrorInvalidConfiguration, 9, "invalid configuration argument")                       \
  X(hipErrorInvalidPitchValue, 12, "invalid pitch argument")                                 \
  X(hipErrorInvalidSymbol, 13, "invalid device symbol")                                      \
  X(hipErrorInvalidDevicePointer, 17, "invalid device pointer")                              \
  X(hipErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                 \
  X(hipErrorInsufficientDriver, 35, "insufficient driver")                                   \
  X(hipErrorMissingConfiguration, 52, "missing configuration")                               \
  X(hipErrorPriorLaunchFailure, 53, "prior launch failure")                                  \
  X(hipErrorInvalidDeviceFunction, 98, "invalid device function")                            \
  X(hipErrorNoDevice, 100, "no ROCm-capable device is detected")                             \
  X(hipErrorInvalidDevice, 101, "invalid device ordinal")                                    \
  X(hipErrorInvalidImage, 200, "device kernel image is invalid")                             \
  X(hipErrorInvalidContext, 201, "invalid device context")                                   \
  X(hipErrorContextAlreadyCurrent, 202, "context already current")                           \
  X(hipErrorMapFailed, 205, "map failed")                                                    \
  X(hipErrorUnmapFailed, 206, "unmap failed")                                                \
  X(hipErrorArrayIsMapped, 207, "array is mapped")                                           \
  X(hipErrorAlreadyMapped, 208, "already mapped")                                            \
  X(hipErrorNoBinaryForGpu, 209, "no kernel image is available for execution on the device") \
  X(hipErrorAlreadyAcquired, 210, "already acquired")                                        \
  X(hipErrorNotMapped, 211, "not mapped")                                                    \
  X(hipErrorNotMappedAsArray, 212, "not mapped as array")                                    \
  X(hipErrorNotMappedAsPointer, 213, "not mapped as pointer")                                \
  X(hipErrorECCNotCorrectable, 214, "ECC error not correctable")                             \
  X(hipErrorUnsupportedLimit, 215, "unsupported limit")                                      \
  X(hipErrorContextAlreadyInUse, 216, "context already in use")                              \
  X(hipErrorPeerAccessUnsupported, 217, "peer access unsupported")                           \
  X(hipErrorInvalidKernelFile, 218, "invalid kernel file")                                   \
  X(hipErrorInvalidGraphicsContext, 219, "invalid graphics context")                         \
  X(hipErrorInvalidSource, 300, "invalid source")                                            \
  X(hipErrorFileNotFound, 301, "file not found")                                             \
  X(hipErrorSharedObjectSymbolNotFound, 302, "shared object symbol not found")               \
  X(hipErrorSharedObjectInitFailed, 303, "shared object init failed")                        \
  X(hipErrorOperatingSystem, 304, "operating system call failed")                            \
  X(hipErrorInvalidHandle, 400, "invalid resource handle")                                   \
  X(hipErrorIllegalState, 401, "illegal state")                                              \
  X(hipErrorNotFound, 500, "named symbol not found")                                         \
  X(hipErrorNotReady, 600, "device not ready")                                               \
  X(hipErrorIllegalAddress, 700, "an illegal memory access was encountered")                 \
  X(hipErrorLaunchOutOfResources, 701, "too many resources requested for launch")            \
  X(hipErrorLaunchTimeOut, 702, "launch timed out")                                          \
  X(hipErrorPeerAccessAlreadyEnabled, 704, "peer access already enabled")                    \
  X(hipErrorPeerAccessNotEnabled, 705, "peer access not enabled")                            \
  X(hipErrorSetOnActiveProcess, 708, "set on active process")                                \
  X(hipErrorContextIsDestroyed, 709, "context is destroyed")                                 \
  X(hipErrorAssert, 710, "device-side assert triggered")                                     \
  X(hipErrorHostMemoryAlreadyRegistered, 712, "host memory already registered")              \
  X(hipErrorHostMemoryNotRegistered, 713, "host memory not registered")                      \
  X(hipErrorLaunchFailure, 719, "unspecified launch failure")                                \
  X(hipErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")         \
  X(hipErrorNotSupported, 801, "operation not supported")                                    \
  X(hipErrorStreamCaptureUnsupported, 900, "stream capture unsupported")                     \
  X(hipErrorStreamCaptureInvalidated, 901, "stream capture invalidated")                     \
  X(hipErrorStreamCaptureMerge, 902, "stream capture merge")                                 \
  X(hipErrorStreamCaptureUnmatched, 903, "stream capture unmatched")                         \
  X(hipErrorStreamCaptureUnjoined, 904, "stream capture unjoined")                           \
  X(hipErrorStreamCaptureIsolation, 905, "stream capture isolation")                         \
  X(hipErrorStreamCaptureImplicit, 906, "stream capture implicit")                           \
  X(hipErrorCapturedEvent, 907, "captured event")                                            \
  X(hipErrorStreamCaptureWrongThread, 908, "stream capture wrong thread")                    \
  X(hipErrorGraphExecUpdateFailure, 910, "graph exec update failure")                        \
  X(hipErrorInvalidChannelDescriptor, 911, "invalid channel descriptor")                     \
  X(hipErrorInvalidTexture, 912, "invalid texture")                                          \
  X(hipErrorUnknown, 999, "unknown error")                                                   \
  X(hipErrorRuntimeMemory, 1052, "memory error in the runtime")                              \
  X(hipErrorRuntimeOther, 1053, "other error in the runtime")                                \
  X(hipErrorTbd, 1054, "unknown error")

// clang-format off
enum hipError_t {
#define WAVEMMA_ENUMERATOR(name, value, text) name = (value),
  WAVEMMA_HIP_ERRORS(WAVEMMA_ENUMERATOR)
#undef WAVEMMA_ENUMERATOR
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInitializationError = hipErrorNotInitialized,
  hipErrorMapBufferObjectFailed = hipErrorMapFailed,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
};
// clang-format on

WAVEMMA_API hipError_t hipGetLastError();
WAVEMMA_API hipError_t hipExtGetLastError();
WAVEMMA_API hipError_t hipPeekAtLastError();
WAVEMMA_API const char* hipGetErrorName(hipError_t error);
WAVEMMA_API const char* hipGetErrorString(hipError_t error);
WAVEMMA_API hipError_t hipDrvGetErrorName(hipError_t error, const char** name);
WAVEMMA_API hipError_t hipDrvGetErrorString(hipError_t error, const char** text);
