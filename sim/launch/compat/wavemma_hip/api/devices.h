// Choosing, querying and configuring devices.
#pragma once

#include <hip/driver_types.h>
#include <wavemma_hip/api/device_properties.h>
#include <wavemma_hip/api/errors.h>

#define hipDeviceScheduleAuto 0x0
#define hipDeviceScheduleSpin 0x1
#define hipDeviceScheduleYield 0x2
#define hipDeviceScheduleBlockingSync 0x4
#define hipDeviceScheduleMask 0x7
#define hipDeviceMapHost 0x8
#define hipDeviceLmemResizeToMax 0x10
#define hipCpuDeviceId (-1)
#define hipInvalidDeviceId (-2)

enum hipLimit_t {
  hipLimitStackSize,
  hipLimitPrintfFifoSize,
  hipLimitMallocHeapSize,
  hipExtLimitScratchMin = 0x1000,
  hipExtLimitScratchMax,
  hipExtLimitScratchCurrent,
  hipLimitRange,
};

enum hipFuncCache_t { hipFuncCachePreferNone, hipFuncCachePreferShared, hipFuncCachePreferL1, hipFuncCachePreferEqual };

enum hipSharedMemConfig { hipSharedMemBankSizeDefault, hipSharedMemBankSizeFourByte, hipSharedMemBankSizeEightByte };

enum hipDeviceP2PAttr {
  hipDevP2PAttrPerformanceRank,
  hipDevP2PAttrAccessSupported,
  hipDevP2PAttrNativeAtomicSupported,
  hipDevP2PAttrHipArrayAccessSupported
};

enum hipDriverProcAddressQueryResult {
  HIP_GET_PROC_ADDRESS_SUCCESS,
  HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
  HIP_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
};

WAVEMMA_API hipError_t hipInit(unsigned flags);
WAVEMMA_API hipError_t hipDriverGetVersion(int* version);
WAVEMMA_API hipError_t hipRuntimeGetVersion(int* version);
WAVEMMA_API hipError_t hipGetProcAddress(const char* name, void** function, int version, uint64_t flags,
                                         hipDriverProcAddressQueryResult* status = nullptr);
WAVEMMA_API hipError_t hipProfilerStart();
WAVEMMA_API hipError_t hipProfilerStop();

WAVEMMA_API hipError_t hipGetDeviceCount(int* count);
WAVEMMA_API hipError_t hipGetDevice(int* device);
WAVEMMA_API hipError_t hipSetDevice(int device);
WAVEMMA_API hipError_t hipChooseDeviceR0600(int* device, const hipDeviceProp_tR0600* wanted);
WAVEMMA_API hipError_t hipDeviceGet(hipDevice_t* device, int ordinal);
WAVEMMA_API hipError_t hipDeviceGetByPCIBusId(int* device, const char* bus_id);
WAVEMMA_API hipError_t hipDeviceSynchronize();
WAVEMMA_API hipError_t hipDeviceReset();

WAVEMMA_API hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600* properties, int device);
WAVEMMA_API hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device);
WAVEMMA_API hipError_t hipDeviceGetName(char* name, int capacity, hipDevice_t device);
WAVEMMA_API hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device);
WAVEMMA_API hipError_t hipDeviceGetPCIBusId(char* bus_id, int capacity, int device);
WAVEMMA_API hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device);
WAVEMMA_API hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device);

WAVEMMA_API hipError_t hipGetDeviceFlags(unsigned* flags);
WAVEMMA_API hipError_t hipSetDeviceFlags(unsigned flags);
WAVEMMA_API hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit);
WAVEMMA_API hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
WAVEMMA_API hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* preference);
WAVEMMA_API hipError_t hipDeviceSetCacheConfig(hipFuncCache_t preference);
WAVEMMA_API hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* banks);
WAVEMMA_API hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig banks);

WAVEMMA_API hipError_t hipDeviceCanAccessPeer(int* can_access, int device, int peer);
WAVEMMA_API hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);
WAVEMMA_API hipError_t hipDeviceDisablePeerAccess(int peer);
WAVEMMA_API hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int from_device, int to_device);

WAVEMMA_API hipError_t hipCtxCreate(hipCtx_t* context, unsigned flags, hipDevice_t device);
WAVEMMA_API hipError_t hipCtxDestroy(hipCtx_t context);
WAVEMMA_API hipError_t hipCtxGetCurrent(hipCtx_t* context);
WAVEMMA_API hipError_t hipCtxSetCurrent(hipCtx_t context);
WAVEMMA_API hipError_t hipCtxPushCurrent(hipCtx_t context);
WAVEMMA_API hipError_t hipCtxPopCurrent(hipCtx_t* context);
WAVEMMA_API hipError_t hipCtxGetDevice(hipDevice_t* device);
WAVEMMA_API hipError_t hipCtxSynchronize();
WAVEMMA_API hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device);
WAVEMMA_API hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device);
