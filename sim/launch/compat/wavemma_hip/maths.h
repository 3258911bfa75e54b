// <cmath> for device code. As with ROCm, it is clang's, over the device library ocml.
#pragma once

#include <hip/hip_version.h>
#include <wavemma_hip/language.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

// In the order of clang's own __clang_hip_runtime_wrapper.h, whose <complex> would double the compile time.
// clang-format off
#include <math.h>
#include <stdlib.h>
#include <__clang_hip_libdevice_declares.h>
#include <__clang_hip_math.h>
#include <__clang_hip_stdlib.h>
#include <__clang_cuda_math_forward_declares.h>
#include <__clang_hip_cmath.h>
#include <__clang_cuda_complex_builtins.h>
// clang-format on
