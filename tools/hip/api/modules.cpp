// Modules: those that a program loads, and those that clang registers for it.
#include <wavemma_hip/registration.h>

#include <cstring>

#include "tools/hip/runtime/allocations.h"
#include "tools/hip/runtime/code.h"
#include "wavemma/sim/launch/compiler/files.h"

using namespace wavemma::hip;

namespace {

/// The section `.hipFatBinSegment` holds one for each source file.
struct FatBinaryWrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const void* bundle;
};

FatBinary* binary_of(void** handle) { return reinterpret_cast<FatBinary*>(handle); }

/// Each source file that instantiates a template registers it. The first counts, for as long as it is loaded.
void register_symbol(std::map<const void*, HostSymbol>& symbols, const void* address, HostSymbol symbol) {
  HostSymbol& own = symbols[address];
  if (own.binary == nullptr || own.binary->bundle == nullptr) own = std::move(symbol);
}

}  // namespace

void** __hipRegisterFatBinary(const void* wrapper) {
  FatBinary* binary = nullptr;
  api([&](Runtime& runtime) {
    binary = &runtime.binaries.emplace_back();
    binary->bundle = static_cast<const FatBinaryWrapper*>(wrapper)->bundle;
  });
  return reinterpret_cast<void**>(binary);
}

// The bundle may be about to be unmapped. What was loaded from it stays, for destructors that run later.
void __hipUnregisterFatBinary(void** binary) {
  api([&](Runtime&) { at(binary_of(binary)).bundle = nullptr; });
}

void __hipRegisterFunction(void** binary, const void* kernel, const char* /*stub_name*/, const char* name) {
  api([&](Runtime& runtime) { register_symbol(runtime.kernels, kernel, {binary_of(binary), name}); });
}

void __hipRegisterVar(void** binary, const void* symbol, const char* /*host_name*/, const char* name) {
  api([&](Runtime& runtime) { register_symbol(runtime.variables, symbol, {binary_of(binary), name}); });
}

void __hipRegisterManagedVar(void** binary, void** pointer, const void* initial, const char* name, size_t bytes,
                             unsigned /*alignment*/) {
  api([&](Runtime& runtime) {
    // Each source file that uses an inline variable registers it.
    if (!runtime.allocations.contains(*pointer)) {
      *pointer = allocate(runtime, bytes, {.type = hipMemoryTypeManaged, .is_variable = true}, name);
      if (bytes != 0) std::memcpy(*pointer, initial, bytes);
    }
    binary_of(binary)->managed[name] = *pointer;
  });
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return api([&](Runtime& runtime) {
    const std::optional<std::string> image = wavemma::content_of(&at(path));
    require(image.has_value(), hipErrorFileNotFound);
    at(module) = load_module(runtime, *image, path);
  });
}
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return api([&](Runtime& runtime) {
    require(image != nullptr);
    at(module) = load_module(runtime, image_at(image), "the image of hipModuleLoadData");
  });
}
hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*count*/, hipJitOption* /*options*/,
                               void** /*values*/) {
  return hipModuleLoadData(module, image);
}
hipError_t hipModuleUnload(hipModule_t module) {
  return api([&](Runtime& runtime) { unload_module(runtime, module); });
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return api([&](Runtime& runtime) { at(function) = function_in(runtime, module, &at(name)); });
}
hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module, const char* name) {
  return api([&](Runtime& runtime) {
    const std::span<std::byte> variable = runtime.memory.variable(runtime.modules[module].code, &at(name));
    require(variable.data() != nullptr, hipErrorNotFound);
    if (address != nullptr) *address = variable.data();
    if (bytes != nullptr) *bytes = variable.size();
  });
}
hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* kernel) {
  return api([&](Runtime& runtime) { at(function) = function_at(runtime, kernel); });
}

const char* hipKernelNameRef(hipFunction_t function) {
  const char* name = nullptr;
  api([&](Runtime& runtime) { name = runtime.functions[function].kernel.name().c_str(); });
  return name;
}
const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t /*stream*/) {
  hipFunction_t function = nullptr;
  return hipGetFuncBySymbol(&function, kernel) == hipSuccess ? hipKernelNameRef(function) : nullptr;
}
