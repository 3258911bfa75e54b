#include "wavemma/validation/device/gpu_buffers.h"

#include <algorithm>

#include "wavemma/sim/launch/kernarg.h"

namespace wavemma {
namespace {

std::uintptr_t start_of(std::span<const std::byte> bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()); }

/// The fewest spans that hold the buffers, in ascending order. Empty buffers are left out.
std::vector<std::span<std::byte>> merged_buffers(std::span<const KernelArgument> arguments) {
  std::vector<std::span<std::byte>> parts;
  for (const NamedBuffer& buffer : buffers_in(arguments)) {
    if (!buffer.argument->memory.empty()) parts.push_back(buffer.argument->memory);
  }
  std::ranges::sort(parts, {}, start_of);
  std::vector<std::span<std::byte>> merged;
  for (const std::span<std::byte> part : parts) {
    if (merged.empty() || start_of(part) >= start_of(merged.back()) + merged.back().size()) {
      merged.push_back(part);
    } else {
      std::span<std::byte>& whole = merged.back();
      whole = {whole.data(), std::max(whole.size(), start_of(part) - start_of(whole) + part.size())};
    }
  }
  return merged;
}

}  // namespace

GpuBuffers::~GpuBuffers() {
  for (const Copy& copy : copies_) hip_.free.call(copy.device);
}

void GpuBuffers::upload(std::span<const KernelArgument> arguments) {
  for (const std::span<std::byte> host : merged_buffers(arguments)) {
    void* device = nullptr;
    hip_(hip_.allocate, &device, host.size());
    copies_.push_back({host, device});
    hip_(hip_.copy, device, host.data(), host.size(), kHipMemcpyHostToDevice);
  }
}

std::byte* GpuBuffers::on_device(const KernelArgument& buffer) const {
  if (buffer.memory.empty()) return nullptr;
  const std::uintptr_t start = start_of(buffer.memory);
  const Copy& copy = *--std::ranges::upper_bound(copies_, start, {}, [](const Copy& c) { return start_of(c.host); });
  return static_cast<std::byte*>(copy.device) + (start - start_of(copy.host));
}

std::uint64_t GpuBuffers::address_of(const KernelArgument& buffer) const {
  return reinterpret_cast<std::uintptr_t>(on_device(buffer));
}

void GpuBuffers::download(std::span<const KernelArgument> arguments) const {
  for (const NamedBuffer& named : buffers_in(arguments)) {
    const KernelArgument& buffer = *named.argument;
    if (buffer.kind != KernelArgument::Kind::kInput && !buffer.memory.empty())
      hip_(hip_.copy, buffer.memory.data(), on_device(buffer), buffer.memory.size(), kHipMemcpyDeviceToHost);
  }
}

void GpuBuffers::free() {
  while (!copies_.empty()) {
    void* const device = copies_.back().device;
    copies_.pop_back();
    hip_(hip_.free, device);
  }
}

}  // namespace wavemma
