// Choosing and configuring devices. A context is a device by another name.
#include <dlfcn.h>

#include "tools/hip/runtime/allocations.h"
#include "tools/hip/runtime/code.h"

using namespace wavemma::hip;

namespace {

hipCtx_t context_of(Runtime& runtime, int device) { return reinterpret_cast<hipCtx_t>(&runtime.device(device)); }

int device_of(Runtime& runtime, hipCtx_t context) {
  for (int device = 0; device < runtime.settings.devices; ++device) {
    if (context_of(runtime, device) == context) return device;
  }
  throw Refusal{hipErrorInvalidContext};
}

std::size_t& limit_of(Runtime& runtime, hipLimit_t limit) {
  require(runtime.device().limits.contains(limit), hipErrorUnsupportedLimit);
  return runtime.device().limits[limit];
}

void* own_function(const std::string& name) {
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(&own_function), &own);
  static void* const library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return name.starts_with("hip") || name.starts_with("__hip") ? dlsym(library, name.c_str()) : nullptr;
}

}  // namespace

hipError_t hipInit(unsigned flags) {
  return api([&](Runtime&) { require(flags == 0); });
}
hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }
hipError_t hipRuntimeGetVersion(int* version) {
  return api([&](Runtime&) { at(version) = HIP_VERSION; });
}
hipError_t hipProfilerStart() { return accept(); }
hipError_t hipProfilerStop() { return accept(); }

hipError_t hipGetProcAddress(const char* name, void** function, int version, uint64_t /*flags*/,
                             hipDriverProcAddressQueryResult* status) {
  return api([&](Runtime&) {
    const std::string plain = &at(name);
    void* const revised = version >= 600 ? own_function(plain + "R0600") : nullptr;
    const bool found = (at(function) = revised != nullptr ? revised : own_function(plain)) != nullptr;
    if (status != nullptr) *status = found ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    require(found);
  });
}

hipError_t hipGetDeviceCount(int* count) {
  return api([&](Runtime& runtime) { at(count) = runtime.settings.devices; });
}
hipError_t hipGetDevice(int* device) {
  return api([&](Runtime&) { at(device) = this_thread().device; });
}
hipError_t hipSetDevice(int device) { return hipDeviceGet(&this_thread().device, device); }
hipError_t hipChooseDeviceR0600(int* device, const hipDeviceProp_tR0600* wanted) {
  return wanted == nullptr ? accept(false) : hipDeviceGet(device, 0);
}
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return api([&](Runtime& runtime) {
    runtime.device(ordinal);
    at(device) = ordinal;
  });
}
hipError_t hipDeviceSynchronize() { return hipStreamSynchronize(nullptr); }

hipError_t hipDeviceReset() {
  return api([&](Runtime& runtime) {
    const int device = this_thread().device;
    for (const auto& [start, allocation] : std::map(runtime.allocations)) {
      if (allocation.device == device && !allocation.is_variable) release(runtime, start);
    }
    for (FatBinary& binary : runtime.binaries) {
      if (hipModule_t module = std::exchange(binary.modules[device], nullptr)) unload_module(runtime, module);
    }
    runtime.device() = {};
    runtime.fault = hipSuccess;
  });
}

hipError_t hipGetDeviceFlags(unsigned* flags) {
  return api([&](Runtime& runtime) { at(flags) = runtime.device().flags; });
}
hipError_t hipSetDeviceFlags(unsigned flags) {
  return api([&](Runtime& runtime) {
    require((flags & ~(hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax)) == 0);
    runtime.device().flags = flags;
  });
}
hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) {
  return api([&](Runtime& runtime) { at(value) = limit_of(runtime, limit); });
}
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  return api([&](Runtime& runtime) { limit_of(runtime, limit) = value; });
}
hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* preference) {
  return api([&](Runtime&) { at(preference) = hipFuncCachePreferNone; });
}
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t /*preference*/) { return accept(); }
hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* banks) {
  return api([&](Runtime&) { at(banks) = hipSharedMemBankSizeFourByte; });
}
hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig /*banks*/) { return accept(); }

hipError_t hipDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return api([&](Runtime& runtime) { at(can_access) = &runtime.device(device) != &runtime.device(peer); });
}
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(flags == 0);
    require(&runtime.device(peer) != &runtime.device(), hipErrorInvalidDevice);
    require(runtime.device().peers.insert(peer).second, hipErrorPeerAccessAlreadyEnabled);
  });
}
hipError_t hipDeviceDisablePeerAccess(int peer) {
  return api([&](Runtime& runtime) { require(runtime.device().peers.erase(peer) != 0, hipErrorPeerAccessNotEnabled); });
}
hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr attribute, int from_device, int to_device) {
  return api([&](Runtime& runtime) {
    require(&runtime.device(from_device) != &runtime.device(to_device), hipErrorInvalidDevice);
    at(value) = attribute == hipDevP2PAttrAccessSupported || attribute == hipDevP2PAttrNativeAtomicSupported;
  });
}

hipError_t hipCtxCreate(hipCtx_t* context, unsigned /*flags*/, hipDevice_t device) {
  const hipError_t error = hipDevicePrimaryCtxRetain(context, device);
  return error != hipSuccess ? error : hipSetDevice(device);
}
hipError_t hipCtxDestroy(hipCtx_t context) {
  return api([&](Runtime& runtime) { device_of(runtime, context); });
}
hipError_t hipCtxGetCurrent(hipCtx_t* context) { return hipDevicePrimaryCtxRetain(context, this_thread().device); }
hipError_t hipCtxSetCurrent(hipCtx_t context) {
  return api([&](Runtime& runtime) { this_thread().device = context == nullptr ? 0 : device_of(runtime, context); });
}
hipError_t hipCtxPushCurrent(hipCtx_t context) { return hipCtxSetCurrent(context); }
hipError_t hipCtxPopCurrent(hipCtx_t* context) { return context == nullptr ? accept() : hipCtxGetCurrent(context); }
hipError_t hipCtxGetDevice(hipDevice_t* device) { return hipGetDevice(device); }
hipError_t hipCtxSynchronize() { return hipDeviceSynchronize(); }
hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device) {
  return api([&](Runtime& runtime) { at(context) = context_of(runtime, device); });
}
hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device) {
  return api([&](Runtime& runtime) { runtime.device(device); });
}
