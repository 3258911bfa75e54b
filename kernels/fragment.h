// A fragment is one lane's share of a matrix operand: a short vector that lives in consecutive registers.
//
// All GEMMs here compute D = A x B. A (M x K) and D (M x N) are row-major. B is passed transposed (N x K), as weights
// usually are, so a lane finds consecutive k side by side in both inputs. Sizes are whole numbers of tiles.
#pragma once

#include <hip/hip_runtime.h>

template <class T, int kSize>
using Fragment = T __attribute__((ext_vector_type(kSize)));

/// `kSize` consecutive values, in one wide load.
template <int kSize, class T>
__device__ __forceinline__ Fragment<T, kSize> load(const T* first) {
  Fragment<T, kSize> values;
  __builtin_memcpy(&values, __builtin_assume_aligned(first, sizeof(values) < 16 ? sizeof(values) : 16), sizeof(values));
  return values;
}

/// An accumulator's registers hold rows of one column of D. This stores them, `stride` entries apart.
template <class T, int kSize>
__device__ __forceinline__ void store_column(T* first, int stride, Fragment<T, kSize> values) {
  for (int r = 0; r < kSize; ++r) first[r * stride] = values[r];
}
