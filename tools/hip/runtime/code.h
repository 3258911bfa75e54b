// From a program's bundles and addresses to modules, kernels and variables.
#pragma once

#include "tools/hip/runtime/runtime.h"

namespace wavemma::hip {

/// The usual target if the first bundle for a known target has it, or if there is none. Otherwise its last such one.
[[nodiscard]] const Target& target_for(const std::list<FatBinary>& binaries);

/// The bytes of the code object or bundle that starts here.
[[nodiscard]] std::string_view image_at(const void* start);
[[nodiscard]] hipModule_t load_module(Runtime& runtime, std::string_view image, std::string_view name);

/// By its mangled name. It is decoded once.
[[nodiscard]] hipFunction_t function_in(Runtime& runtime, hipModule_t module, const std::string& name);
/// These two take the address by which the host knows it, and load its module on the current device.
[[nodiscard]] hipFunction_t function_at(Runtime& runtime, const void* kernel);
[[nodiscard]] std::span<std::byte> variable_at(Runtime& runtime, const void* symbol);

void unload_module(Runtime& runtime, hipModule_t module);

}  // namespace wavemma::hip
