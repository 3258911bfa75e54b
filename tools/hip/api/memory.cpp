// Allocating and freeing, and asking what a pointer is.
#include <fmt/core.h>

#include "tools/hip/runtime/allocations.h"
#include "wavemma/support/error.h"

using namespace wavemma::hip;

namespace {

hipError_t give_memory(void** memory, std::size_t bytes, const Allocation& kind, std::string_view origin) {
  return api([&](Runtime& runtime) {
    at(memory) = nullptr;
    *memory = allocate(runtime, bytes, kind, origin);
  });
}

Allocation known_allocation(Runtime& runtime, const void* pointer, hipError_t otherwise = hipErrorInvalidValue) {
  const std::optional<Allocation> allocation = allocation_at(runtime, pointer);
  require(allocation.has_value(), otherwise);
  return *allocation;
}

hipPointerAttribute_t attributes_of(Runtime& runtime, const void* pointer) {
  const std::optional<Allocation> allocation = allocation_at(runtime, pointer);
  if (!allocation) return {.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
  void* const address = const_cast<void*>(pointer);
  return {.type = allocation->type,
          .device = allocation->device,
          .devicePointer = address,
          .hostPointer = allocation->type == hipMemoryTypeDevice ? nullptr : address,
          .isManaged = allocation->type == hipMemoryTypeManaged,
          .allocationFlags = allocation->flags};
}

template <class T>
void put_value(void* to, T value) {
  at(static_cast<T*>(to)) = value;
}

}  // namespace

hipError_t hipMalloc(void** memory, size_t bytes) { return give_memory(memory, bytes, {}, "hipMalloc"); }
hipError_t hipExtMallocWithFlags(void** memory, size_t bytes, unsigned flags) {
  return give_memory(memory, bytes, {.flags = flags}, "hipExtMallocWithFlags");
}
hipError_t hipMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
  constexpr std::size_t kAlignment = 256;
  if (pitch == nullptr || width > SIZE_MAX - kAlignment) return accept(false);
  *pitch = (width + kAlignment - 1) / kAlignment * kAlignment;
  const bool overflows = height != 0 && *pitch > SIZE_MAX / height;
  return give_memory(memory, overflows ? SIZE_MAX : *pitch * height, {}, "hipMallocPitch");
}
hipError_t hipMemAllocPitch(hipDeviceptr_t* memory, size_t* pitch, size_t width, size_t height,
                            unsigned /*element_bytes*/) {
  return hipMallocPitch(memory, pitch, width, height);
}
hipError_t hipMalloc3D(hipPitchedPtr* memory, hipExtent extent) {
  if (memory == nullptr || (extent.depth != 0 && extent.height > SIZE_MAX / extent.depth)) return accept(false);
  *memory = {.xsize = extent.width, .ysize = extent.height};
  return hipMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}
hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned flags) {
  if (bytes == 0 || (flags != hipMemAttachGlobal && flags != hipMemAttachHost)) return accept(false);
  return give_memory(memory, bytes, {.type = hipMemoryTypeManaged, .flags = flags}, "hipMallocManaged");
}
hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  return give_memory(memory, bytes, {.type = hipMemoryTypeHost, .flags = flags}, "hipHostMalloc");
}
hipError_t hipHostAlloc(void** memory, size_t bytes, unsigned flags) { return hipHostMalloc(memory, bytes, flags); }
hipError_t hipMallocHost(void** memory, size_t bytes) { return hipHostMalloc(memory, bytes); }
hipError_t hipMemAllocHost(void** memory, size_t bytes) { return hipHostMalloc(memory, bytes); }

hipError_t hipFree(void* memory) {
  return api([&](Runtime& runtime) {
    if (memory == nullptr) return;
    const Allocation allocation = known_allocation(runtime, memory);
    require(!allocation.is_registered && !allocation.is_variable);
    release(runtime, memory);
  });
}
hipError_t hipHostFree(void* memory) { return hipFree(memory); }
hipError_t hipFreeHost(void* memory) { return hipFree(memory); }

hipError_t hipHostRegister(void* memory, size_t bytes, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(memory != nullptr && bytes != 0);
    const std::span range(static_cast<std::byte*>(memory), bytes);
    const std::int64_t number = ++runtime.last_number;
    try {
      runtime.memory.map(range, fmt::format("allocation {} (hipHostRegister)", number));
    } catch (const wavemma::Error&) {
      throw Refusal{hipErrorHostMemoryAlreadyRegistered};
    }
    runtime.allocations[memory] = {.bytes = range,
                                   .type = hipMemoryTypeHost,
                                   .flags = flags,
                                   .device = this_thread().device,
                                   .number = number,
                                   .is_registered = true};
  });
}
hipError_t hipHostUnregister(void* memory) {
  return api([&](Runtime& runtime) {
    require(known_allocation(runtime, memory, hipErrorHostMemoryNotRegistered).is_registered,
            hipErrorHostMemoryNotRegistered);
    release(runtime, memory);
  });
}
hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(flags == 0 && known_allocation(runtime, on_host).type != hipMemoryTypeDevice);
    at(on_device) = on_host;
  });
}
hipError_t hipHostGetFlags(unsigned* flags, void* memory) {
  return api([&](Runtime& runtime) { at(flags) = known_allocation(runtime, memory).flags; });
}

// All memory is in one place, so hints do nothing.
hipError_t hipMemPrefetchAsync(const void* memory, size_t bytes, int device, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    require(memory != nullptr && bytes != 0);
    if (device != hipCpuDeviceId) runtime.device(device);
    runtime.stream(stream);
  });
}
hipError_t hipMemAdvise(const void* memory, size_t bytes, hipMemoryAdvise /*advice*/, int device) {
  return hipMemPrefetchAsync(memory, bytes, device);
}
hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* memory, size_t /*bytes*/, unsigned /*flags*/) {
  return hipMemPrefetchAsync(memory, 1, 0, stream);
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return api([&](Runtime& runtime) {
    if (total_bytes != nullptr) *total_bytes = memory_bytes(runtime.card());
    if (free_bytes != nullptr) *free_bytes = memory_bytes(runtime.card()) - runtime.device().used_bytes;
  });
}
hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t pointer) {
  return api([&](Runtime& runtime) {
    const std::span<std::byte> range = known_allocation(runtime, pointer, hipErrorNotFound).bytes;
    if (base != nullptr) *base = range.data();
    if (bytes != nullptr) *bytes = range.size();
  });
}
hipError_t hipMemPtrGetInfo(void* pointer, size_t* bytes) {
  return api([&](Runtime& runtime) { at(bytes) = known_allocation(runtime, pointer).bytes.size(); });
}
hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return api([&](Runtime& runtime) { at(attributes) = attributes_of(runtime, pointer); });
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  return api([&](Runtime& runtime) {
    const Allocation allocation = known_allocation(runtime, pointer);
    const hipPointerAttribute_t all = attributes_of(runtime, pointer);
    // clang-format off
    switch (attribute) {
      case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return put_value(value, all.type);
      case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return put_value(value, pointer);
      case HIP_POINTER_ATTRIBUTE_HOST_POINTER: return put_value(value, &at(static_cast<char*>(all.hostPointer)));
      case HIP_POINTER_ATTRIBUTE_BUFFER_ID: return put_value(value, static_cast<unsigned>(allocation.number));
      case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return put_value(value, all.isManaged != 0);
      case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put_value(value, all.device);
      case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put_value(value, allocation.bytes.data());
      case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return put_value(value, allocation.bytes.size());
      case HIP_POINTER_ATTRIBUTE_MAPPED: return put_value(value, true);
      default: throw Refusal{hipErrorNotSupported};
    }
    // clang-format on
  });
}
