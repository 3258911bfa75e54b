// Corners of DPP, dot products and conversions. in[i] = i + 1, which the compiler cannot know.
#include <hip/hip_runtime.h>

__device__ float from_bits(int one, unsigned bits) { return __builtin_bit_cast(float, bits* one); }
__device__ void saturate() { __builtin_amdgcn_s_setreg(1 | 23 << 6, 1); }

#if defined(__GFX9__)
// A row without a source reads itself.
__global__ void row_bcast15(int* in, int* out) {
  out[threadIdx.x] = __builtin_amdgcn_update_dpp(-1, in[threadIdx.x], 0x142, 15, 15, true);
}
#endif

#if !defined(__gfx1250__)
// gfx1100, gfx1201: the clamp bit has no effect. 1 * 1 + 2 * 2.
__global__ void dot2_clamp(int* in, int* out) {
  using Halves = _Float16 __attribute__((ext_vector_type(2)));
  const Halves x{_Float16(in[0]), _Float16(in[1])};
  out[threadIdx.x] = __builtin_bit_cast(int, __builtin_amdgcn_fdot2(x, x, 0.f, true));
}
#endif

#if !defined(__GFX11__)
// gfx1201: a NaN of either sign becomes 0xff in fp8 and 0xfe in bf8.
__global__ void fp8_nan(int* in, int* out) {
  const float plus = from_bits(in[0], 0x7fc00000), minus = from_bits(in[0], 0xffc00000);
  out[threadIdx.x] =
      __builtin_amdgcn_cvt_pk_bf8_f32(plus, minus, __builtin_amdgcn_cvt_pk_fp8_f32(plus, minus, 0, false), true);
}

// With FP16_OVFL, +inf and -inf as fp8, then as bf8.
__global__ void fp8_infinity(int* in, int* out) {
  saturate();
  const float plus = from_bits(in[0], 0x7f800000), minus = from_bits(in[0], 0xff800000);
  out[threadIdx.x] =
      __builtin_amdgcn_cvt_pk_bf8_f32(plus, minus, __builtin_amdgcn_cvt_pk_fp8_f32(plus, minus, 0, false), true);
}
#endif

// gfx1250: FP16_OVFL also saturates a conversion to bf16.
__global__ void bf16_overflow(int* in, int* out) {
  saturate();
  out[threadIdx.x] = __builtin_bit_cast(unsigned short, __bf16(from_bits(in[0], 0x7f7fffff)));
}

#if defined(__gfx1250__)
// Each step of the seed serves two items, low half first. Eight times 1.0625, midway between two fp8 values, with the
// seed 0x00008000: items 0 and 1 get 0x8000 and 0, and the next three seeds have small halves.
__global__ void stochastic_pairs(int* in, int* out) {
  using Floats = float __attribute__((ext_vector_type(8)));
  out[threadIdx.x] = __builtin_amdgcn_cvt_scalef32_sr_pk8_fp8_f32(Floats(1.0625f), 0x8000 * in[0], 1.f)[0];
}
#endif

// RDNA: this becomes v_fma_mixlo_f16, which rounds once.
__global__ void narrowed_product(const float* x, int* out) {
  out[0] = __builtin_bit_cast(unsigned short, _Float16(x[0] * x[1]));
  out[1] = 0;
}

#if defined(__GFX11__)
// Each half wave orders k its own way, the same way in A and in B.
using Sixteen = _Float16 __attribute__((ext_vector_type(16)));
using Eight = float __attribute__((ext_vector_type(8)));
__global__ void product(float* d) {
  const int index = threadIdx.x % 16, half = threadIdx.x / 16;
  Sixteen a, b;
  for (int item = 0; item < 16; ++item) {
    const int k = item ^ (8 * half);
    a[item] = index + k;
    b[item] = index - k;
  }
  const Eight sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, Eight{});
  for (int r = 0; r < 8; ++r) d[(2 * r + half) * 16 + index] = sum[r];
}
#endif
