#include "wavemma/sim/launch/runtime/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/address_map.h"
#include "wavemma/sim/launch/runtime/buffer_resource.h"
#include "wavemma/sim/launch/runtime/workgroup.h"

namespace wavemma {
namespace {

/// A NaN in every format of 8 bits or more but the FNUZ ones, so that using LDS before writing it shows in the result.
constexpr std::byte kUnwrittenByte{0xff};

bool lies_within(std::uint64_t offset, std::size_t size, std::size_t region) {
  return offset <= region && size <= region - offset;
}

std::size_t size_in_range(const Pointer& pointer, std::size_t size) {
  return size <= pointer.in_range ? size : pointer.in_range / 4 * 4;
}

}  // namespace

Pointer pointer_argument(const LaneCall& call, int argument) {
  const AddressSpace space = call.type(argument).address_space.value_or(AddressSpace::kFlat);
  if (space == AddressSpace::kBufferPointer) return buffer_pointer_argument(call, argument);
  const std::byte* const bytes = call.bytes(argument).data();
  std::uint64_t address = 0;
  if (call.type(argument).element_bits == 32) {
    std::memcpy(&address, bytes, 4);
    return {space == AddressSpace::kLds || space == AddressSpace::kPrivate ? space : AddressSpace::kGlobal, address};
  }
  std::memcpy(&address, bytes, 8);
  if (space == AddressSpace::kFlat && address >> 32 == kLdsAperture) return {AddressSpace::kLds, address & 0xffffffff};
  if (space == AddressSpace::kFlat && address >> 32 == kPrivateAperture)
    return {AddressSpace::kPrivate, address & 0xffffffff};
  return {AddressSpace::kGlobal, address};
}

void LaneCall::load(int pointer, std::span<std::byte> to) const {
  wave.workgroup->memory().read(*this, pointer_argument(*this, pointer), to);
}

void LaneCall::store(int pointer, std::span<const std::byte> from) const {
  wave.workgroup->memory().write(*this, pointer_argument(*this, pointer), from);
}

Memory::Memory(Dispatch& dispatch, FindingLog& findings) : dispatch_(dispatch), findings_(findings) {}

void Memory::reset() {
  const KernelLayout& layout = dispatch_.program.compiled.layout;
  lds_.assign(layout.static_lds_bytes + dispatch_.options.shared_bytes, kUnwrittenByte);
  lds_written_.assign(lds_.size(), 0);
  private_.assign(layout.private_bytes * dispatch_.options.block.volume(), std::byte{0});
  if (dispatch_.options.check_races) races_.reset(lds_.size());
}

void Memory::read(const LaneCall& call, const Pointer& pointer, std::span<std::byte> to, Ordering ordering) {
  const std::size_t size = size_in_range(pointer, to.size());
  const std::byte* const from = locate(pointer.space, {call, pointer.address, size, nullptr, ordering});
  if (from == nullptr || size < to.size()) std::ranges::fill(to, std::byte{0});
  if (from != nullptr) std::memcpy(to.data(), from, size);
}

void Memory::write(const LaneCall& call, const Pointer& pointer, std::span<const std::byte> from, Ordering ordering) {
  const std::size_t size = size_in_range(pointer, from.size());
  std::byte* const to = locate(pointer.space, {call, pointer.address, size, from.data(), ordering});
  if (to != nullptr) std::memcpy(to, from.data(), size);
}

std::byte* Memory::locate(AddressSpace space, const Access& access) {
  if (access.size == 0) return nullptr;
  if (space == AddressSpace::kLds) return locate_lds(access);
  return space == AddressSpace::kPrivate ? locate_private(access) : locate_global(access);
}

std::byte* Memory::locate_global(const Access& access) {
  if (access.ordering == Ordering::kAtomic) access.call.wave.workgroup->wait_for_earlier_workgroups();
  const std::uint64_t window = access.address >> kWindowBits;
  Buffer* const buffer = dispatch_.memory.in_window(window);
  if (buffer == nullptr) {
    findings_.add(FindingKind::kOutOfBounds, Severity::kError, access.call, [&] {
      return fmt::format("{} {} bytes at address {:#x}, which is in no buffer{}",
                         access.stored != nullptr ? "writes" : "reads", access.size, access.address,
                         window == 0 ? ": the pointer was null" : "");
    });
    return nullptr;
  }
  const std::uint64_t offset = access.address - window_address(window);
  if (!lies_within(offset, access.size, buffer->bytes.size())) {
    return out_of_bounds(access, static_cast<std::int64_t>(offset), buffer->name, std::ssize(buffer->bytes));
  }
  if (access.stored != nullptr && buffer->read_only) {
    findings_.add(FindingKind::kReadOnlyWrite, Severity::kError, access.call,
                  [&] { return fmt::format("writes at offset {} of {}, which is read-only", offset, buffer->name); });
    return nullptr;
  }
  if (access.stored != nullptr && !buffer->written.empty()) std::memset(&buffer->written[offset], 1, access.size);
  return &buffer->bytes[offset];
}

std::byte* Memory::locate_lds(const Access& access) {
  if (!lies_within(access.address, access.size, lds_.size())) {
    return out_of_bounds(access, static_cast<std::int32_t>(access.address), "LDS", std::ssize(lds_));
  }
  if (dispatch_.options.check_races) check_for_race(access);
  unsigned char* const written = &lds_written_[access.address];
  if (access.stored != nullptr) {
    std::memset(written, 1, access.size);
  } else if (const void* const unwritten = std::memchr(written, 0, access.size)) {
    findings_.add(FindingKind::kUnwrittenLds, Severity::kWarning, access.call, [&] {
      return fmt::format("reads byte {} of LDS, which has not been written",
                         static_cast<const unsigned char*>(unwritten) - lds_written_.data());
    });
  }
  return &lds_[access.address];
}

void Memory::check_for_race(const Access& access) {
  const WaveCall& wave = access.call.wave;
  const BarrierClock clock = wave.workgroup->clock_of(wave.wave_index);
  const LdsAccess now{.site = wave.site,
                      .signalled = clock.signalled,
                      .wave = static_cast<std::uint8_t>(wave.wave_index),
                      .writes = access.stored != nullptr,
                      .atomic = access.ordering == Ordering::kAtomic};
  bool reported = false;
  for (std::size_t i = 0; i < access.size; ++i) {
    const std::size_t byte = access.address + i;
    const std::optional<LdsAccess> other =
        races_.touch(byte, now, clock.waited, now.writes && access.stored[i] != lds_[byte]);
    if (!other || std::exchange(reported, true)) continue;
    findings_.add(FindingKind::kLdsRace, Severity::kError, access.call, [&] {
      return fmt::format("{} byte {} of LDS, which wave {} {}{}, with no barrier between",
                         now.writes ? "writes" : "reads", byte, other->wave, other->writes ? "writes" : "reads",
                         other->site->source.empty() ? "" : " at " + other->site->source);
    });
  }
}

std::byte* Memory::locate_private(const Access& access) {
  const KernelLayout& layout = dispatch_.program.compiled.layout;
  const auto address = static_cast<std::int32_t>(access.address);
  const auto start_of = [](const Variable& variable) { return static_cast<std::int64_t>(variable.address); };
  const auto nearest = std::ranges::min_element(layout.privates, {}, [&](const Variable& variable) {
    return std::max(start_of(variable) - address, address - start_of(variable) - variable.bytes);
  });
  if (nearest == layout.privates.end()) return out_of_bounds(access, address, "private memory", 0);
  if (!lies_within(access.address - nearest->address, access.size, nearest->bytes)) {
    return out_of_bounds(access, address - start_of(*nearest), "a private array", nearest->bytes);
  }
  return &private_[work_item_of(access.call) * layout.private_bytes + address];
}

std::byte* Memory::out_of_bounds(const Access& access, std::int64_t offset, std::string_view region,
                                 std::int64_t bytes) {
  findings_.add(FindingKind::kOutOfBounds, Severity::kError, access.call, [&] {
    return fmt::format("{} {} bytes at offset {}, outside {}, which has {} bytes",
                       access.stored != nullptr ? "writes" : "reads", access.size, offset, region, bytes);
  });
  return nullptr;
}

}  // namespace wavemma
