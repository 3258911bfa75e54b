// Enough for a program that asks hipDeviceAttributeImageSupport first to compile. The answer is no, as on CDNA3, and
// these functions are not implemented.
#pragma once

#include <hip/driver_types.h>
#include <wavemma_hip/api/errors.h>

#ifndef __HIP_NO_IMAGE_SUPPORT
#define __HIP_NO_IMAGE_SUPPORT 1
#endif

#define hipArrayDefault 0x00

using hipTextureObject_t = struct __hip_texture*;
using hipMipmappedArray_t = struct hipMipmappedArray*;
struct hipResourceViewDesc;

enum hipChannelFormatKind {
  hipChannelFormatKindSigned,
  hipChannelFormatKindUnsigned,
  hipChannelFormatKindFloat,
  hipChannelFormatKindNone
};
enum hipResourceType {
  hipResourceTypeArray,
  hipResourceTypeMipmappedArray,
  hipResourceTypeLinear,
  hipResourceTypePitch2D
};
enum hipTextureAddressMode { hipAddressModeWrap, hipAddressModeClamp, hipAddressModeMirror, hipAddressModeBorder };
enum hipTextureFilterMode { hipFilterModePoint, hipFilterModeLinear };
enum hipTextureReadMode { hipReadModeElementType, hipReadModeNormalizedFloat };

struct hipChannelFormatDesc {
  int x, y, z, w;
  hipChannelFormatKind f;
};

namespace wavemma_hip {
union Resource {
  struct {
    hipArray_t array;
  } array;
  struct {
    hipMipmappedArray_t mipmap;
  } mipmap;
  struct {
    void* devPtr;
    hipChannelFormatDesc desc;
    size_t sizeInBytes;
  } linear;
  struct {
    void* devPtr;
    hipChannelFormatDesc desc;
    size_t width, height, pitchInBytes;
  } pitch2D;
};
}  // namespace wavemma_hip

struct hipResourceDesc {
  hipResourceType resType;
  wavemma_hip::Resource res;
};

struct hipTextureDesc {
  hipTextureAddressMode addressMode[3];
  hipTextureFilterMode filterMode;
  hipTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  hipTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};

inline hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

WAVEMMA_API hipError_t hipMallocArray(hipArray_t* array, const hipChannelFormatDesc* format, size_t width,
                                      size_t height = 0, unsigned flags = hipArrayDefault);
WAVEMMA_API hipError_t hipFreeArray(hipArray_t array);
WAVEMMA_API hipError_t hipMemcpy2DToArray(hipArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                          size_t width, size_t height, hipMemcpyKind kind);
WAVEMMA_API hipError_t hipCreateTextureObject(hipTextureObject_t* texture, const hipResourceDesc* resource,
                                              const hipTextureDesc* sampling, const hipResourceViewDesc* view);
WAVEMMA_API hipError_t hipDestroyTextureObject(hipTextureObject_t texture);
