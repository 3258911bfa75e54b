// Allocations in a stream's order. A pool keeps nothing back, so what it has reserved is what is in use.
#include <algorithm>

#include "tools/hip/runtime/allocations.h"

using namespace wavemma::hip;

namespace {

DeviceState& with_pools(Runtime& runtime, int device) {
  DeviceState& state = runtime.device(device);
  if (state.default_pool == nullptr) state.default_pool = runtime.pools.add({});
  if (!runtime.pools.has(state.pool)) state.pool = state.default_pool;
  return state;
}

void* take_from_pool(Runtime& runtime, hipMemPool_t pool, std::size_t bytes, hipStream_t stream) {
  runtime.stream(stream);
  auto& attributes = runtime.pools[pool].attributes;
  void* const memory = allocate(runtime, bytes, {.pool = pool}, "hipMallocAsync");
  const std::uint64_t used = attributes[hipMemPoolAttrUsedMemCurrent] += bytes;
  for (const hipMemPoolAttr peak : {hipMemPoolAttrUsedMemHigh, hipMemPoolAttrReservedMemHigh})
    attributes[peak] = std::max(attributes[peak], used);
  return memory;
}

}  // namespace

hipError_t hipMallocAsync(void** memory, size_t bytes, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    at(memory) = nullptr;
    *memory = take_from_pool(runtime, with_pools(runtime, this_thread().device).pool, bytes, stream);
  });
}
hipError_t hipMallocFromPoolAsync(void** memory, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    at(memory) = nullptr;
    *memory = take_from_pool(runtime, pool, bytes, stream);
  });
}
hipError_t hipFreeAsync(void* memory, hipStream_t stream) {
  return api([&](Runtime& runtime) {
    // A graph's memory stays, since the graph may run many times.
    if (runtime.stream(stream).capture() != nullptr || memory == nullptr) return;
    const std::optional<Allocation> allocation = allocation_at(runtime, memory);
    require(allocation && !allocation->is_registered && !allocation->is_variable);
    release(runtime, memory);
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return api([&](Runtime& runtime) {
    runtime.device(at(properties).location.id);
    at(pool) = runtime.pools.add({});
  });
}
hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return api([&](Runtime& runtime) {
    for (const DeviceState& device : runtime.devices) require(device.default_pool != pool);
    runtime.pools.remove(pool);
    for (auto& entry : runtime.allocations) {
      if (entry.second.pool == pool) entry.second.pool = nullptr;
    }
  });
}
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t /*bytes*/) {
  return api([&](Runtime& runtime) { runtime.pools[pool]; });
}

// The attributes before the threshold are ints.
hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return api([&](Runtime& runtime) {
    if (attribute == hipMemPoolAttrReservedMemCurrent) attribute = hipMemPoolAttrUsedMemCurrent;
    const std::uint64_t own = runtime.pools[pool].attributes[attribute];
    if (attribute < hipMemPoolAttrReleaseThreshold) {
      at(static_cast<int*>(value)) = static_cast<int>(own);
    } else {
      at(static_cast<std::uint64_t*>(value)) = own;
    }
  });
}
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return api([&](Runtime& runtime) {
    require(attribute != hipMemPoolAttrReservedMemCurrent && attribute != hipMemPoolAttrUsedMemCurrent);
    runtime.pools[pool].attributes[attribute] = attribute < hipMemPoolAttrReleaseThreshold
                                                    ? at(static_cast<unsigned*>(value))
                                                    : at(static_cast<std::uint64_t*>(value));
  });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) { at(pool) = with_pools(runtime, device).default_pool; });
}
hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return api([&](Runtime& runtime) { at(pool) = with_pools(runtime, device).pool; });
}
hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return api([&](Runtime& runtime) {
    require(runtime.pools.has(pool));
    runtime.device(device).pool = pool;
  });
}
