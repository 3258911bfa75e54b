#include "wavemma/sim/launch/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/machine/dispatch.h"
#include "wavemma/sim/launch/memory/address_space.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

std::string name_or_address(std::string name, std::uint64_t address) {
  return name.empty() ? fmt::format("the memory at {:#x}", address) : std::move(name);
}

}  // namespace

struct Device::State {
  /// Returns the address of the code object's image.
  std::uint64_t load(const std::shared_ptr<const CodeObject>& object);

  engine::AddressSpace space;
  std::map<std::uint64_t, engine::NamedPages> allocations;
  std::map<std::shared_ptr<const CodeObject>, engine::Pages> images;
};

std::uint64_t Device::State::load(const std::shared_ptr<const CodeObject>& object) {
  const auto [entry, is_new] = images.try_emplace(object, object->image.size());
  const std::span<std::byte> image = entry->second.bytes();
  const std::uint64_t base = engine::address_of(image.data());
  if (!is_new) return base;
  std::ranges::copy(object->image, image.begin());
  for (const auto& [address, target] : object->relocations) {
    const std::uint64_t value = base + target;
    std::memcpy(&image[address], &value, sizeof value);
  }
  for (const Segment& segment : object->segments) {
    space.add({.address = base + segment.address,
               .bytes = image.subspan(segment.address, segment.bytes),
               .name = segment.writable ? "the module's variables" : "the module's constants",
               .read_only = !segment.writable});
  }
  return base;
}

Device::Device() : state_(std::make_unique<State>()) {}
Device::Device(Device&&) noexcept = default;
Device& Device::operator=(Device&&) noexcept = default;
Device::~Device() = default;

std::span<std::byte> Device::allocate(std::size_t bytes, std::string name) {
  engine::Pages pages(bytes);
  const std::span<std::byte> memory = pages.bytes();
  const std::uint64_t address = engine::address_of(memory.data());
  map(memory, name);
  state_->allocations.emplace(address, engine::NamedPages{std::move(pages), name_or_address(std::move(name), address)});
  return memory;
}

void Device::map(std::span<std::byte> memory, std::string name, bool read_only) {
  const std::uint64_t address = engine::address_of(memory.data());
  state_->space.add(
      {.address = address, .bytes = memory, .name = name_or_address(std::move(name), address), .read_only = read_only});
}

bool Device::release(const void* start) {
  const std::uint64_t address = engine::address_of(start);
  if (const auto owned = state_->allocations.extract(address)) state_->space.freed.add(std::move(owned.mapped()));
  return state_->space.remove(address);
}

std::span<std::byte> Device::memory_at(const void* address) const {
  const engine::Allocation* const allocation = state_->space.find(engine::address_of(address));
  return allocation == nullptr ? std::span<std::byte>() : allocation->bytes;
}

bool Device::was_freed(const void* address) const {
  return state_->space.freed.find(engine::address_of(address)) != nullptr;
}

std::span<std::byte> Device::variable(const KernelModule& module, std::string_view name) {
  for (const std::shared_ptr<const CodeObject>& object : module.code_objects()) {
    for (const Symbol& symbol : object->symbols) {
      if (symbol.is_function || (symbol.name != name && symbol.demangled != name)) continue;
      state_->load(object);
      return state_->images.at(object).bytes().subspan(symbol.address, symbol.bytes);
    }
  }
  return {};
}

void Device::unload(const KernelModule& module) {
  for (const std::shared_ptr<const CodeObject>& object : module.code_objects()) {
    const auto image = state_->images.extract(object);
    if (image.empty()) continue;
    for (const Segment& segment : object->segments)
      state_->space.remove(engine::address_of(image.mapped().bytes().data()) + segment.address);
    state_->space.freed.add({std::move(image.mapped()), "an unloaded module"});
  }
}

LaunchReport Device::launch(const Kernel& kernel, const LaunchOptions& options,
                            const std::vector<KernelArgument>& arguments) {
  const engine::Program& program = kernel.program();
  LaunchReport report = engine::launch(program, state_->load(program.object), state_->space, options, arguments);
  report.resources = kernel.resources();
  report.resources.lds_bytes += options.shared_bytes;
  return report;
}

}  // namespace wavemma
