// Range checks of buffer resources. Each of 32 lanes loads one word of `in`, where in[i] = i + 1.
#include <hip/hip_runtime.h>

#if defined(__gfx1250__)
constexpr int kUsualFlags = 0;
#elif defined(__GFX9__)
constexpr int kUsualFlags = 0x00020000;
#else
constexpr int kUsualFlags = 0x31004000;
#endif

using Resource = __amdgpu_buffer_rsrc_t;
__device__ int indexed_load(Resource, int index, int offset, int scalar_offset,
                            int) __asm("llvm.amdgcn.struct.ptr.buffer.load.i32");

__device__ int raw_load(int* in, short stride, int bytes, int flags, int scalar_offset = 0) {
  const Resource resource = __builtin_amdgcn_make_buffer_rsrc(in, stride, bytes, flags);
  return __builtin_amdgcn_raw_buffer_load_b32(resource, 4 * threadIdx.x, scalar_offset, 0);
}

// gfx950, RDNA, gfx1250. The scalar offset counts toward the size.
__global__ void scalar_offset(int* in, int* out) { out[threadIdx.x] = raw_load(in, 0, 128, kUsualFlags, 64); }

// The same with a resource that covers all of `in`.
__global__ void ragged_tail(int* in, int* out) { out[threadIdx.x] = raw_load(in, 0, 256, kUsualFlags, 192); }

// gfx1100, gfx1201. CDNA's usual last word has OOB_SELECT 0, under which offset + 4 > stride fails.
__global__ void cdna_flags(int* in, int* out) { out[threadIdx.x] = raw_load(in, 0, 256, 0x00020000); }

// CDNA1 to 4, RDNA. Data format 0 means "unbound".
__global__ void no_format(int* in, int* out) { out[threadIdx.x] = raw_load(in, 0, 256, kUsualFlags & ~0x7f000); }

// gfx1100, gfx1201. OOB_SELECT 1 checks only the index, which is 0 here.
__global__ void index_only(int* in, int* out) { out[threadIdx.x] = raw_load(in, 0, 16, 0x11004000); }

// gfx1100, gfx1201, gfx1250. RDNA's field is bits 63:62, and gfx1250's is bit 124.
__global__ void swizzled(int* in, int* out) {
#if defined(__gfx1250__)
  const Resource resource = __builtin_amdgcn_make_buffer_rsrc(in, 8, 256, 1);
#else
  const Resource resource = __builtin_amdgcn_make_buffer_rsrc(in, 0x4008, 32, kUsualFlags);
#endif
  out[threadIdx.x] = indexed_load(resource, threadIdx.x, 0, 0, 0);
}

// gfx1201, gfx1250. Stride 4 with stride scale 1 is 16 bytes.
__global__ void stride_scale(int* in, int* out) {
#if defined(__gfx1250__)
  const Resource resource = __builtin_amdgcn_make_buffer_rsrc(in, 0x4004, 256, 0);
#else
  const Resource resource = __builtin_amdgcn_make_buffer_rsrc(in, 4, 16, 0x10004000 | 1 << 18);
#endif
  out[threadIdx.x] = indexed_load(resource, threadIdx.x % 16, 0, 0, 0);
}
