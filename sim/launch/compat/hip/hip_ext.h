// A launch between two events.
#pragma once

#include <hip/hip_runtime.h>

/// Converts each argument to its parameter's type, as a call would.
template <class... Parameters, class... Arguments>
void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), const dim3& grid, const dim3& block, uint32_t lds,
                           hipStream_t stream, hipEvent_t start, hipEvent_t stop, uint32_t flags,
                           Arguments... arguments) {
  [&](Parameters... values) {
    void* addresses[] = {(void*)&values..., nullptr};
    hipExtLaunchKernel((const void*)kernel, grid, block, addresses, lds, stream, start, stop, static_cast<int>(flags));
  }(static_cast<Parameters>(arguments)...);
}
