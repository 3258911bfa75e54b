// The common f32 functions of ROCm's device library, for code objects that are linked without it. They are short
// formulas over the hardware's approximations, so their low bits are not ROCm's. `launch` has its own.
#pragma once

extern "C" {

WAVEMMA_DEVICE float __ocml_native_sqrt_f32(float x) { return __builtin_amdgcn_sqrtf(x); }
WAVEMMA_DEVICE float __ocml_rsqrt_f32(float x) { return 1 / __builtin_sqrtf(x); }
WAVEMMA_DEVICE double __ocml_rsqrt_f64(double x) { return 1 / __builtin_sqrt(x); }
WAVEMMA_DEVICE float __ocml_fmod_f32(float x, float y) { return __builtin_fmodf(x, y); }

// The hardware's sine and cosine count whole turns.
WAVEMMA_DEVICE float wavemma_hip_turns(double radians) {
  const double turns = radians / (2 * M_PI);
  return turns - __builtin_rint(turns);
}
WAVEMMA_DEVICE float __ocml_sin_f32(float x) { return __builtin_amdgcn_sinf(wavemma_hip_turns(x)); }
WAVEMMA_DEVICE float __ocml_cos_f32(float x) { return __builtin_amdgcn_cosf(wavemma_hip_turns(x)); }
WAVEMMA_DEVICE float __ocml_tan_f32(float x) { return __ocml_sin_f32(x) / __ocml_cos_f32(x); }
WAVEMMA_DEVICE float __ocml_native_sin_f32(float x) { return __ocml_sin_f32(x); }
WAVEMMA_DEVICE float __ocml_native_cos_f32(float x) { return __ocml_cos_f32(x); }

// Kahan's corrections: the rounding error of u cancels in the quotient.
WAVEMMA_DEVICE float __ocml_log1p_f32(float x) {
  const float u = 1 + x;
  return u == 1 || u == INFINITY ? x : __builtin_logf(u) * (x / (u - 1));
}
WAVEMMA_DEVICE float __ocml_expm1_f32(float x) {
  const float u = __builtin_expf(x);
  if (__builtin_fabsf(x) > 1) return u - 1;
  return u == 1 ? x : (u - 1) * (x / __builtin_logf(u));
}
WAVEMMA_DEVICE float __ocml_tanh_f32(float x) {
  const float t = __ocml_expm1_f32(-2 * __builtin_fabsf(x));
  return __builtin_copysignf(t / (t + 2), x);
}

WAVEMMA_DEVICE float __ocml_pow_f32(float x, float y) {
  if (x == 1 || y == 0) return 1;
  const bool whole = __builtin_truncf(y) == y;
  const bool odd = whole && __builtin_truncf(y / 2) != y / 2;
  const float size = __builtin_exp2f(y * __builtin_log2f(whole ? __builtin_fabsf(x) : x));
  return odd ? __builtin_copysignf(size, x) : size;
}
WAVEMMA_DEVICE float __ocml_pown_f32(float x, int y) { return __ocml_pow_f32(x, y); }

/// By the series whose terms all have one sign. From 4 on, the result rounds to 1.
WAVEMMA_DEVICE float __ocml_erf_f32(float x) {
  if (__builtin_fabsf(x) >= 4) return __builtin_copysignf(1, x);
  double term = x;
  double sum = x;
  for (int n = 1; n < 60; ++n) sum += term *= 2.0 * x * x / (2 * n + 1);
  return M_2_SQRTPI * sum * __builtin_expf(-x * x);
}
}
