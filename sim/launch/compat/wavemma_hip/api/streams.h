// Streams, events, and host functions that run in a stream's order.
#pragma once

#include <hip/driver_types.h>
#include <wavemma_hip/api/errors.h>

#define hipStreamDefault 0x00
#define hipStreamNonBlocking 0x01
#define hipStreamPerThread ((hipStream_t)2)
#define hipStreamLegacy ((hipStream_t)1)

#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1
#define hipEventDisableTiming 0x2
#define hipEventInterprocess 0x4
#define hipEventRecordDefault 0x00
#define hipEventRecordExternal 0x01
#define hipEventWaitDefault 0x00
#define hipEventWaitExternal 0x01
#define hipEventDisableSystemFence 0x20000000
#define hipEventReleaseToDevice 0x40000000
#define hipEventReleaseToSystem 0x80000000

using hipHostFn_t = void (*)(void* data);
using hipStreamCallback_t = void (*)(hipStream_t stream, hipError_t status, void* data);

WAVEMMA_API hipError_t hipStreamCreate(hipStream_t* stream);
WAVEMMA_API hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
WAVEMMA_API hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority);
WAVEMMA_API hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest);
WAVEMMA_API hipError_t hipStreamDestroy(hipStream_t stream);
WAVEMMA_API hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags);
WAVEMMA_API hipError_t hipStreamGetPriority(hipStream_t stream, int* priority);
WAVEMMA_API hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device);
WAVEMMA_API int hipGetStreamDeviceId(hipStream_t stream);
WAVEMMA_API hipError_t hipStreamQuery(hipStream_t stream);
WAVEMMA_API hipError_t hipStreamSynchronize(hipStream_t stream);
WAVEMMA_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags = 0);
WAVEMMA_API hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                            unsigned flags);
WAVEMMA_API hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data);

WAVEMMA_API hipError_t hipEventCreate(hipEvent_t* event);
WAVEMMA_API hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags);
WAVEMMA_API hipError_t hipEventDestroy(hipEvent_t event);
WAVEMMA_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream = nullptr, unsigned flags = 0);
WAVEMMA_API hipError_t hipEventQuery(hipEvent_t event);
WAVEMMA_API hipError_t hipEventSynchronize(hipEvent_t event);
WAVEMMA_API hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop);
