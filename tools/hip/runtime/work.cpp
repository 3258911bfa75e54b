#include "tools/hip/runtime/work.h"

#include <cstring>

namespace wavemma::hip {
namespace {

bool is_empty(const hipExtent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

std::byte* row_of(const Region& region, std::size_t row, std::size_t slice) {
  return static_cast<std::byte*>(const_cast<void*>(region.start)) + row * region.pitch + slice * region.slice_pitch;
}

/// Returns whether the device knows the memory. If it does, the region must lie within one allocation.
bool check_region(const Runtime& runtime, const Region& region, const hipExtent& extent) {
  require(region.start != nullptr);
  require(extent.height == 1 || extent.width <= region.pitch, hipErrorInvalidPitchValue);
  const std::span<std::byte> memory = runtime.memory.memory_at(region.start);
  if (memory.empty()) {
    require(!runtime.memory.was_freed(region.start));
    return false;
  }
  std::size_t room = memory.data() + memory.size() - row_of(region, 0, 0);
  for (const auto& [count, step] :
       {std::pair(extent.depth - 1, region.slice_pitch), {extent.height - 1, region.pitch}}) {
    require(count == 0 || step <= room / count);
    room -= count * step;
  }
  require(extent.width <= room);
  return true;
}

Region region_in(const hipPitchedPtr& memory, const hipPos& position) {
  require(memory.ptr != nullptr);
  Region region{memory.ptr, memory.pitch, memory.pitch * memory.ysize};
  region.start = row_of(region, position.y, position.z) + position.x;
  return region;
}

void no_work(Runtime& /*runtime*/) {}

}  // namespace

// A graph may run after its memory was freed, so the work checks again.

Work copy_work(Runtime& runtime, Region to, Region from, hipExtent extent, hipMemcpyKind kind) {
  require(kind <= hipMemcpyDefault || kind == hipMemcpyDeviceToDeviceNoCU, hipErrorInvalidMemcpyDirection);
  if (is_empty(extent)) return no_work;
  // HIP goes by the pointers and not by `kind`. But a copy for the device that has none of its memory is a mistake.
  const auto check = [=](const Runtime& now) {
    const bool knows_to = check_region(now, to, extent);
    const bool knows_from = check_region(now, from, extent);
    require(knows_to || knows_from || kind == hipMemcpyHostToHost || kind == hipMemcpyDefault);
  };
  check(runtime);
  return [=](const Runtime& now) {
    check(now);
    for (std::size_t slice = 0; slice < extent.depth; ++slice) {
      for (std::size_t row = 0; row < extent.height; ++row)
        std::memmove(row_of(to, row, slice), row_of(from, row, slice), extent.width);
    }
  };
}

Work copy_work(Runtime& runtime, const void* to, const void* from, std::size_t bytes, hipMemcpyKind kind) {
  return copy_work(runtime, Region{to}, Region{from}, {bytes, 1, 1}, kind);
}

Work copy_work(Runtime& runtime, const hipMemcpy3DParms& copy) {
  require(copy.srcArray == nullptr && copy.dstArray == nullptr);
  return copy_work(runtime, region_in(copy.dstPtr, copy.dstPos), region_in(copy.srcPtr, copy.srcPos), copy.extent,
                   copy.kind);
}

Work fill_work(Runtime& runtime, Region to, hipExtent extent, unsigned value, std::size_t element_bytes) {
  require((element_bytes == 1 || element_bytes == 2 || element_bytes == 4) && extent.width <= SIZE_MAX / element_bytes);
  if (is_empty(extent)) return no_work;
  extent.width *= element_bytes;
  require(check_region(runtime, to, extent));
  return [=](const Runtime& now) {
    require(check_region(now, to, extent));
    for (std::size_t slice = 0; slice < extent.depth; ++slice) {
      for (std::size_t row = 0; row < extent.height; ++row) {
        std::byte* const start = row_of(to, row, slice);
        std::memcpy(start, &value, element_bytes);
        for (std::size_t done = element_bytes; done < extent.width; done *= 2)
          std::memcpy(start + done, start, std::min(done, extent.width - done));
      }
    }
  };
}

Work host_work(std::function<void()> function) {
  return [function = std::move(function)](Runtime& runtime) {
    runtime.mutex.unlock();
    [&]() noexcept { function(); }();
    runtime.mutex.lock();
  };
}

Work record_work(hipEvent_t event) {
  return [event](Runtime& runtime) {
    if (runtime.events.has(event)) runtime.events[event].time = std::chrono::steady_clock::now();
  };
}

}  // namespace wavemma::hip
