#include "wavemma/validation/device/hip_runtime.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace wavemma {
namespace {

/// Null if there is no such file. One that is there must load, since another in its place would hide the fault.
void* open_if_present(const std::string& path) {
  if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  const std::string reason = dlerror();
  // A library that the runtime needs is reported under its own name.
  if (reason.starts_with(path + ':') && reason.ends_with(std::strerror(ENOENT))) return nullptr;
  throw MissingPart(fmt::format("cannot load the HIP runtime {}: {}", path, reason));
}

/// The newest in the folder, or without one wherever the loader finds it.
void* open_newest(const std::filesystem::path& folder) {
  for (const char* version : {".7", ".6", ".5", ""}) {
    if (void* handle = open_if_present(folder / fmt::format("libamdhip64.so{}", version))) return handle;
  }
  return nullptr;
}

void* open_runtime(const std::string& library) {
  if (!library.empty()) {
    // Without a slash, dlopen would search for the name.
    if (void* handle = open_if_present(library.find('/') == std::string::npos ? "./" + library : library))
      return handle;
    throw MissingPart(fmt::format("cannot load the HIP runtime {}: {}", library, std::strerror(ENOENT)));
  }
  if (const char* rocm = std::getenv("ROCM_PATH"); rocm != nullptr && *rocm != '\0') {
    if (void* handle = open_newest(std::filesystem::path(rocm) / "lib")) return handle;
    throw MissingPart(
        fmt::format("no AMD GPU can be used: ROCM_PATH is {0}, but there is no libamdhip64.so in {0}/lib. "
                    "Correct or unset it, or give the library's path",
                    rocm));
  }
  for (const char* folder : {"", "/opt/rocm/lib"}) {
    if (void* handle = open_newest(folder)) return handle;
  }
  throw MissingPart(
      "no AMD GPU can be used: there is no libamdhip64.so in the system's folders or /opt/rocm/lib. Install ROCm 5, 6 "
      "or 7, set ROCM_PATH, or give the library's path");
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

std::string HipRuntime::failure(std::string_view function, int status) const {
  const char* const name = error_name(status);
  return fmt::format("{} failed with {} ({})", function, name != nullptr ? name : "an unknown error", status);
}

}  // namespace wavemma
