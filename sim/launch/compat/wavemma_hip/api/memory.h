// Allocating memory of each kind, and asking what a pointer is.
#pragma once

#include <hip/driver_types.h>
#include <wavemma_hip/api/errors.h>

#define hipHostAllocDefault 0x0
#define hipHostMallocDefault 0x0
#define hipHostAllocPortable 0x1
#define hipHostMallocPortable 0x1
#define hipHostAllocMapped 0x2
#define hipHostMallocMapped 0x2
#define hipHostAllocWriteCombined 0x4
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocUncached 0x10000000
#define hipHostAllocUncached hipHostMallocUncached
#define hipHostMallocNumaUser 0x20000000
#define hipHostMallocCoherent 0x40000000
#define hipHostMallocNonCoherent 0x80000000

#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipHostRegisterIoMemory 0x4
#define hipHostRegisterReadOnly 0x08
#define hipExtHostRegisterCoarseGrained 0x8
#define hipExtHostRegisterUncached 0x80000000

#define hipMemAttachGlobal 0x01
#define hipMemAttachHost 0x02
#define hipMemAttachSingle 0x04

#define hipDeviceMallocDefault 0x0
#define hipDeviceMallocFinegrained 0x1
#define hipMallocSignalMemory 0x2
#define hipDeviceMallocUncached 0x3
#define hipDeviceMallocContiguous 0x4

enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly = 1,
  hipMemAdviseUnsetReadMostly,
  hipMemAdviseSetPreferredLocation,
  hipMemAdviseUnsetPreferredLocation,
  hipMemAdviseSetAccessedBy,
  hipMemAdviseUnsetAccessedBy,
  hipMemAdviseSetCoarseGrain = 100,
  hipMemAdviseUnsetCoarseGrain,
};

enum hipMemRangeAttribute {
  hipMemRangeAttributeReadMostly = 1,
  hipMemRangeAttributePreferredLocation,
  hipMemRangeAttributeAccessedBy,
  hipMemRangeAttributeLastPrefetchLocation,
  hipMemRangeAttributeCoherencyMode = 100,
};

enum hipMemPoolAttr {
  hipMemPoolReuseFollowEventDependencies = 1,
  hipMemPoolReuseAllowOpportunistic,
  hipMemPoolReuseAllowInternalDependencies,
  hipMemPoolAttrReleaseThreshold,
  hipMemPoolAttrReservedMemCurrent,
  hipMemPoolAttrReservedMemHigh,
  hipMemPoolAttrUsedMemCurrent,
  hipMemPoolAttrUsedMemHigh,
};

enum hipMemAllocationType {
  hipMemAllocationTypeInvalid,
  hipMemAllocationTypePinned,
  hipMemAllocationTypeUncached = 0x40000000,
  hipMemAllocationTypeMax = 0x7fffffff
};

enum hipMemAllocationHandleType {
  hipMemHandleTypeNone,
  hipMemHandleTypePosixFileDescriptor,
  hipMemHandleTypeWin32,
  hipMemHandleTypeWin32Kmt = 4
};

struct hipMemPoolProps {
  hipMemAllocationType allocType;
  hipMemAllocationHandleType handleTypes;
  hipMemLocation location;
  void* win32SecurityAttributes;
  size_t maxSize;
  unsigned char reserved[56];
};

struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
  unsigned allocationFlags;
};

WAVEMMA_API hipError_t hipMalloc(void** memory, size_t bytes);
WAVEMMA_API hipError_t hipExtMallocWithFlags(void** memory, size_t bytes, unsigned flags);
WAVEMMA_API hipError_t hipMallocPitch(void** memory, size_t* pitch, size_t width, size_t height);
WAVEMMA_API hipError_t hipMemAllocPitch(hipDeviceptr_t* memory, size_t* pitch, size_t width, size_t height,
                                        unsigned element_bytes);
WAVEMMA_API hipError_t hipMalloc3D(hipPitchedPtr* memory, hipExtent extent);
WAVEMMA_API hipError_t hipFree(void* memory);

WAVEMMA_API hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags = hipHostMallocDefault);
WAVEMMA_API hipError_t hipHostAlloc(void** memory, size_t bytes, unsigned flags = hipHostAllocDefault);
WAVEMMA_API hipError_t hipMallocHost(void** memory, size_t bytes);
WAVEMMA_API hipError_t hipMemAllocHost(void** memory, size_t bytes);
WAVEMMA_API hipError_t hipHostFree(void* memory);
WAVEMMA_API hipError_t hipFreeHost(void* memory);
WAVEMMA_API hipError_t hipHostRegister(void* memory, size_t bytes, unsigned flags);
WAVEMMA_API hipError_t hipHostUnregister(void* memory);
WAVEMMA_API hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags);
WAVEMMA_API hipError_t hipHostGetFlags(unsigned* flags, void* memory);

WAVEMMA_API hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned flags = hipMemAttachGlobal);
WAVEMMA_API hipError_t hipMemPrefetchAsync(const void* memory, size_t bytes, int device, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemAdvise(const void* memory, size_t bytes, hipMemoryAdvise advice, int device);
WAVEMMA_API hipError_t hipMemRangeGetAttribute(void* value, size_t value_bytes, hipMemRangeAttribute attribute,
                                               const void* memory, size_t bytes);
WAVEMMA_API hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* memory, size_t bytes = 0,
                                               unsigned flags = hipMemAttachSingle);

WAVEMMA_API hipError_t hipMallocAsync(void** memory, size_t bytes, hipStream_t stream);
WAVEMMA_API hipError_t hipMallocFromPoolAsync(void** memory, size_t bytes, hipMemPool_t pool, hipStream_t stream);
WAVEMMA_API hipError_t hipFreeAsync(void* memory, hipStream_t stream);
WAVEMMA_API hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties);
WAVEMMA_API hipError_t hipMemPoolDestroy(hipMemPool_t pool);
WAVEMMA_API hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t bytes);
WAVEMMA_API hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
WAVEMMA_API hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
WAVEMMA_API hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device);
WAVEMMA_API hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device);
WAVEMMA_API hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool);

WAVEMMA_API hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes);
WAVEMMA_API hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer);
WAVEMMA_API hipError_t hipMemPtrGetInfo(void* pointer, size_t* bytes);
WAVEMMA_API hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer);
WAVEMMA_API hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer);

// The same for pointers of any type.
#define WAVEMMA_TYPED(name, parameters, ...)  \
  template <class T>                          \
  hipError_t name parameters {                \
    return name((void**)memory, __VA_ARGS__); \
  }
// clang-format off
WAVEMMA_TYPED(hipMalloc, (T** memory, size_t bytes), bytes)
WAVEMMA_TYPED(hipExtMallocWithFlags, (T** memory, size_t bytes, unsigned flags), bytes, flags)
WAVEMMA_TYPED(hipMallocPitch, (T** memory, size_t* pitch, size_t width, size_t height), pitch, width, height)
WAVEMMA_TYPED(hipHostMalloc, (T** memory, size_t bytes, unsigned flags = hipHostMallocDefault), bytes, flags)
WAVEMMA_TYPED(hipHostAlloc, (T** memory, size_t bytes, unsigned flags = hipHostAllocDefault), bytes, flags)
WAVEMMA_TYPED(hipMallocHost, (T** memory, size_t bytes), bytes)
WAVEMMA_TYPED(hipHostGetDevicePointer, (T** memory, void* on_host, unsigned flags), on_host, flags)
WAVEMMA_TYPED(hipMallocManaged, (T** memory, size_t bytes, unsigned flags = hipMemAttachGlobal), bytes, flags)
WAVEMMA_TYPED(hipMallocAsync, (T** memory, size_t bytes, hipStream_t stream), bytes, stream)
WAVEMMA_TYPED(hipMallocFromPoolAsync, (T** memory, size_t bytes, hipMemPool_t pool, hipStream_t stream),
              bytes, pool, stream)
// clang-format on
#undef WAVEMMA_TYPED

template <class T>
hipError_t hipMallocAsync(T** memory, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync(memory, bytes, pool, stream);
}
