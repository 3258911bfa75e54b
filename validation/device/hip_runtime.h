// The few functions of libamdhip64 that Gpu calls. Their binary interface is the same in ROCm 5, 6 and 7.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include "wavemma/support/error.h"

namespace wavemma {

inline constexpr int kHipSuccess = 0;
inline constexpr int kHipErrorNoDevice = 100;
inline constexpr int kHipErrorInvalidDevice = 101;
inline constexpr int kHipMemcpyHostToDevice = 1;
inline constexpr int kHipMemcpyDeviceToHost = 2;

/// ROCm 6 rearranged hipDeviceProp_t and gave the function that fills it a new name. Both begin with the device's name.
struct HipPropertiesLayout {
  const char* function;
  std::size_t architecture_offset;
};
inline constexpr HipPropertiesLayout kRocm5Properties{"hipGetDeviceProperties", 396};
inline constexpr HipPropertiesLayout kRocm6Properties{"hipGetDevicePropertiesR0600", 1160};
inline constexpr std::size_t kHipNameBytes = 256;

template <class... Parameters>
struct HipFunction {
  const char* name;
  int (*call)(Parameters...) = nullptr;
};

struct HipRuntime {
  /// An empty path means that of $ROCM_PATH, or if it is unset, the first in the loader's folders or /opt/rocm. Throws
  /// MissingPart if it does not load or lacks a function. It is never unloaded, because its threads outlive any caller.
  explicit HipRuntime(const std::string& library);

  /// Calls the function, and throws Error unless it succeeds.
  template <class... Parameters>
  void operator()(const HipFunction<Parameters...>& function, std::type_identity_t<Parameters>... arguments) const {
    const int status = function.call(arguments...);
    if (status != kHipSuccess) throw Error(failure(function.name, status));
  }
  /// `hipInit failed with hipErrorNoDevice (100)`.
  [[nodiscard]] std::string failure(std::string_view function, int status) const;

  std::string path;
  HipPropertiesLayout properties_layout = kRocm5Properties;
  const char* (*error_name)(int) = nullptr;

  HipFunction<int*> device_count{"hipGetDeviceCount"};
  HipFunction<int*> runtime_version{"hipRuntimeGetVersion"};
  HipFunction<int*> driver_version{"hipDriverGetVersion"};
  HipFunction<void*, int> properties{};
  HipFunction<int> set_device{"hipSetDevice"};
  HipFunction<void**, std::size_t> allocate{"hipMalloc"};
  HipFunction<void*> free{"hipFree"};
  HipFunction<void*, const void*, std::size_t, int> copy{"hipMemcpy"};
  HipFunction<void**, const void*> load_module{"hipModuleLoadData"};
  HipFunction<void*> unload_module{"hipModuleUnload"};
  HipFunction<void**, void*, const char*> find_kernel{"hipModuleGetFunction"};
  HipFunction<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**>
      launch{"hipModuleLaunchKernel"};
  HipFunction<> synchronize{"hipDeviceSynchronize"};
};

}  // namespace wavemma
