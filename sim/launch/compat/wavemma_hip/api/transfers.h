// Copying and filling memory, and reaching `__device__` variables.
#pragma once

#include <hip/driver_types.h>
#include <wavemma_hip/api/errors.h>

WAVEMMA_API hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind);
WAVEMMA_API hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                      hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                           hipStream_t stream);
WAVEMMA_API hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t bytes);
WAVEMMA_API hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes);
WAVEMMA_API hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes);
WAVEMMA_API hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void* from, size_t bytes, hipStream_t stream);
WAVEMMA_API hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream);
WAVEMMA_API hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream);
WAVEMMA_API hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes);
WAVEMMA_API hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                          hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                   size_t height, hipMemcpyKind kind);
WAVEMMA_API hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                        size_t height, hipMemcpyKind kind, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy);
WAVEMMA_API hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream = nullptr);

WAVEMMA_API hipError_t hipMemset(void* to, int byte, size_t bytes);
WAVEMMA_API hipError_t hipMemsetAsync(void* to, int byte, size_t bytes, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count);
WAVEMMA_API hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count);
WAVEMMA_API hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count);
WAVEMMA_API hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                                        hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                                         hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height);
WAVEMMA_API hipError_t hipMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                                        hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemset3D(hipPitchedPtr to, int byte, hipExtent extent);
WAVEMMA_API hipError_t hipMemset3DAsync(hipPitchedPtr to, int byte, hipExtent extent, hipStream_t stream = nullptr);

// A symbol is the address of the variable's stand-in on the host.
#define HIP_SYMBOL(name) name

WAVEMMA_API hipError_t hipGetSymbolAddress(void** address, const void* symbol);
WAVEMMA_API hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol);
WAVEMMA_API hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset = 0,
                                         hipMemcpyKind kind = hipMemcpyHostToDevice);
WAVEMMA_API hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset = 0,
                                           hipMemcpyKind kind = hipMemcpyDeviceToHost);
WAVEMMA_API hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                              hipMemcpyKind kind, hipStream_t stream = nullptr);
WAVEMMA_API hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                                hipMemcpyKind kind, hipStream_t stream = nullptr);

// The same for the variable itself.

template <class T>
hipError_t hipGetSymbolAddress(void** address, const T& variable) {
  return hipGetSymbolAddress(address, (const void*)&variable);
}
template <class T>
hipError_t hipGetSymbolSize(size_t* bytes, const T& variable) {
  return hipGetSymbolSize(bytes, (const void*)&variable);
}
template <class T>
hipError_t hipMemcpyToSymbol(const T& variable, const void* from, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol((const void*)&variable, from, bytes, offset, kind);
}
template <class T>
hipError_t hipMemcpyFromSymbol(void* to, const T& variable, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol(to, (const void*)&variable, bytes, offset, kind);
}
template <class T>
hipError_t hipMemcpyToSymbolAsync(const T& variable, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind,
                                  hipStream_t stream = nullptr) {
  return hipMemcpyToSymbolAsync((const void*)&variable, from, bytes, offset, kind, stream);
}
template <class T>
hipError_t hipMemcpyFromSymbolAsync(void* to, const T& variable, size_t bytes, size_t offset, hipMemcpyKind kind,
                                    hipStream_t stream = nullptr) {
  return hipMemcpyFromSymbolAsync(to, (const void*)&variable, bytes, offset, kind, stream);
}
