#include "wavemma/validation/device/hip_runtime.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <vector>

#include "wavemma/isa/error.h"

namespace wavemma {
namespace {

void* try_open(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

void* open_runtime(const std::string& library) {
  if (!library.empty()) {
    // Without a slash, dlopen would search for the name.
    if (void* handle = try_open(library.find('/') == std::string::npos ? "./" + library : library)) return handle;
    throw MissingPart(fmt::format("cannot load the HIP runtime: {}", dlerror()));
  }
  std::vector<std::string> folders{"", "/opt/rocm/lib/"};
  if (const char* rocm = std::getenv("ROCM_PATH"); rocm != nullptr && *rocm != '\0')
    folders.insert(folders.begin(), fmt::format("{}/lib/", rocm));
  for (const std::string& folder : folders) {
    for (const char* version : {".7", ".6", ".5", ""}) {
      if (void* handle = try_open(fmt::format("{}libamdhip64.so{}", folder, version))) return handle;
    }
  }
  throw MissingPart(
      "no AMD GPU can be used: libamdhip64.so does not load from $ROCM_PATH/lib, the system's folders or "
      "/opt/rocm/lib. Install ROCm 5, 6 or 7, or give the library's path");
}

}  // namespace

HipRuntime::HipRuntime(const std::string& library) : path(library) {
  void* const handle = open_runtime(library);
  const auto find = [&]<class Pointer>(const char* name, Pointer& pointer) {
    pointer = reinterpret_cast<Pointer>(dlsym(handle, name));
    if (pointer == nullptr) throw MissingPart(fmt::format("not a HIP runtime of ROCm 5 or later: {}", dlerror()));
  };
  if (dlsym(handle, kRocm6Properties.function) != nullptr) properties_layout = kRocm6Properties;
  properties.name = properties_layout.function;
  find("hipGetErrorName", error_name);
  const auto find_all = [&](auto&... functions) { (find(functions.name, functions.call), ...); };
  find_all(device_count, runtime_version, driver_version, properties, set_device, allocate, free, copy, load_module,
           unload_module, find_kernel, launch, synchronize);
  if (Dl_info found; dladdr(reinterpret_cast<void*>(error_name), &found) != 0) path = found.dli_fname;
}

void HipRuntime::check(std::string_view function, int status) const {
  if (status != kHipSuccess) throw Error(failure(function, status));
}

std::string HipRuntime::failure(std::string_view function, int status) const {
  const char* const name = error_name(status);
  return fmt::format("{} failed with {} ({})", function, name != nullptr ? name : "an unknown error", status);
}

}  // namespace wavemma
