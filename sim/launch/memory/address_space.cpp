#include "wavemma/sim/launch/memory/address_space.h"

#include <fmt/core.h>

#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

/// More than a 32-bit index of 8-byte elements can cross.
constexpr std::uint64_t kFarApart = std::uint64_t{1} << 36;

}  // namespace

void AddressSpace::add(Allocation allocation) {
  const std::uint64_t address = allocation.address;
  if (const Allocation* const other = within(address, address + std::max<std::size_t>(allocation.bytes.size(), 1)))
    throw Error(fmt::format("{} overlaps {}, which the device already has", allocation.name, other->name));
  allocations_.emplace(address, std::move(allocation));
}

std::uint64_t AddressSpace::add_apart(Allocation allocation) {
  std::uint64_t address = 16 * kFarApart;
  while (const Allocation* const other =
             within(address - kFarApart / 2, address + allocation.bytes.size() + kFarApart / 2))
    address = std::max(address, (other->address + other->bytes.size()) / kFarApart * kFarApart) + kFarApart;
  allocation.address = address;
  add(std::move(allocation));
  return address;
}

const Allocation* AddressSpace::within(std::uint64_t begin, std::uint64_t end) const {
  const auto after = allocations_.lower_bound(end);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& last = std::prev(after)->second;
  return last.address >= begin || last.address + last.bytes.size() > begin ? &last : nullptr;
}

const Allocation* AddressSpace::find(std::uint64_t address) const {
  const Allocation* const found = within(address, address + 1);
  return found != nullptr && found->holds(address, 1) ? found : nullptr;
}

const Allocation* AddressSpace::nearest(std::uint64_t address) const {
  const Allocation* best = nullptr;
  std::uint64_t distance = kFarApart / 2;
  const auto after = allocations_.upper_bound(address);
  if (after != allocations_.end() && after->first - address < distance) {
    best = &after->second;
    distance = after->first - address;
  }
  if (after != allocations_.begin()) {
    const Allocation& before = std::prev(after)->second;
    if (address - before.address < before.bytes.size() + distance) best = &before;
  }
  if (best == nullptr || best->address != address_of(best->bytes.data())) return best;
  // Memory at the host's addresses lies close together, so a stale pointer is always near something.
  const std::uint64_t reach = std::max<std::uint64_t>(best->bytes.size(), 64 << 10);
  return address - best->address + reach < best->bytes.size() + 2 * reach ? best : nullptr;
}

}  // namespace wavemma::engine
