// Complex numbers as float2 and double2. The order of the terms is ROCm's, since it decides what the compiler fuses.
#pragma once

#include <hip/hip_runtime.h>

using hipFloatComplex = float2;
using hipDoubleComplex = double2;
using hipComplex = hipFloatComplex;

#define WAVEMMA_COMPLEX(Complex, T, f)                                                                                 \
  WAVEMMA_ANYWHERE Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }                           \
  WAVEMMA_ANYWHERE T hipCreal##f(Complex a) { return a.x; }                                                            \
  WAVEMMA_ANYWHERE T hipCimag##f(Complex a) { return a.y; }                                                            \
  WAVEMMA_ANYWHERE Complex hipConj##f(Complex a) { return {a.x, -a.y}; }                                               \
  WAVEMMA_ANYWHERE T hipCsqabs##f(Complex a) { return a.x * a.x + a.y * a.y; }                                         \
  WAVEMMA_ANYWHERE T hipCabs##f(Complex a) { return sqrt##f(hipCsqabs##f(a)); }                                        \
  WAVEMMA_ANYWHERE Complex hipCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                         \
  WAVEMMA_ANYWHERE Complex hipCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                         \
  WAVEMMA_ANYWHERE Complex hipCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y}; } \
  WAVEMMA_ANYWHERE Complex hipCdiv##f(Complex a, Complex b) {                                                          \
    const T norm = hipCsqabs##f(b);                                                                                    \
    return {(a.x * b.x + a.y * b.y) / norm, (a.y * b.x - a.x * b.y) / norm};                                           \
  }                                                                                                                    \
  WAVEMMA_ANYWHERE Complex hipCfma##f(Complex a, Complex b, Complex c) {                                               \
    return {-(a.y * b.y) + (a.x * b.x + c.x), a.x * b.y + (b.x * a.y + c.y)};                                          \
  }
WAVEMMA_COMPLEX(hipFloatComplex, float, f)
WAVEMMA_COMPLEX(hipDoubleComplex, double, )
#undef WAVEMMA_COMPLEX

WAVEMMA_ANYWHERE hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
WAVEMMA_ANYWHERE hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex a) { return {a.x, a.y}; }
WAVEMMA_ANYWHERE hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex a) { return {a.x, a.y}; }
