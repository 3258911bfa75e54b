#include "wavemma/sim/launch/memory/global_port.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/machine/dispatch.h"

namespace wavemma::engine {
namespace {

/// A wave that keeps finding the same value is waiting for another.
void note_poll(Wave& wave, std::uint64_t address, std::span<const std::byte> bytes) {
  const std::uint64_t seen =
      address ^ std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const bool is_same = std::exchange(wave.last_polled[wave.op], seen) == seen;
  wave.fruitless_polls = is_same ? wave.fruitless_polls + 1 : 0;
  if (is_same) wave.state = Wave::State::kYielding;
}

bool is_one_run(const Access& access, int lanes) {
  return vectorised([addresses = access.addresses.data(), bytes = static_cast<Word>(access.bytes), lanes] {
    std::uint64_t differences = 0;
    for_all_lanes(lanes, [&](std::ptrdiff_t lane) {
      differences |= (addresses[lane] - addresses[0]) ^ (static_cast<Word>(lane) * bytes);
    });
    return differences == 0;
  });
}

}  // namespace

Region* GlobalPort::region_at(std::uint64_t address) {
  for (Region* const region : recent_) {
    if (region != nullptr && address - region->allocation.address < region->allocation.bytes.size()) return region;
  }
  return recent_[replaced_++ % recent_.size()] = memory_.region_at(address);
}

std::string GlobalPort::describe_overrun(std::uint64_t address, int bytes, Use use) const {
  if (const NamedPages* const freed = memory_.space.freed.find(address)) {
    return fmt::format("{} {} bytes at offset {} of {}, which has been freed", verb_of(use), bytes,
                       address - address_of(freed->pages.bytes().data()), freed->name);
  }
  if (const Allocation* const near = memory_.space.nearest(address)) {
    return fmt::format("{} {} bytes at offset {}, outside {}, which has {} bytes", verb_of(use), bytes,
                       static_cast<std::int64_t>(address - near->address), near->name, near->bytes.size());
  }
  return fmt::format(
      "{} {} bytes at address {:#x}, which is in no buffer{}", verb_of(use), bytes, address,
      address >> 32 == 0 ? ": the pointer was null" : ": the pointer is stale, or the index far out of range");
}

void GlobalPort::locate(Wave& wave, Access& access) {
  wave.worker->traffic.global.add(access.use != Use::kWrite, access.use != Use::kRead,
                                  std::popcount(access.lanes) * access.bytes);
  for (LaneMask rest = access.lanes; rest != 0;) {
    const int first = std::countr_zero(rest);
    Region* const region = region_at(access.addresses[first]);
    if (region == nullptr || !region->allocation.holds(access.addresses[first], access.bytes)) {
      if (const LaneMask tail = region == nullptr ? 0 : visit_tail(wave, *region, access, first)) {
        rest &= ~tail;
        continue;
      }
      wave.report(FindingKind::kOutOfBounds, Severity::kError, first,
                  [&] { return describe_overrun(access.addresses[first], access.bytes, access.use); });
      access.pointers[first] = nowhere(access.use);
      rest &= rest - 1;
      continue;
    }
    const Allocation& allocation = region->allocation;
    const std::uint64_t last = allocation.bytes.size() - access.bytes;
    const auto point = [last, addresses = access.addresses.data(), pointers = access.pointers.data(),
                        start = allocation.address, base = address_of(allocation.bytes.data())](auto lane) {
      const std::uint64_t offset = addresses[lane] - start;
      pointers[lane] = reinterpret_cast<std::byte*>(base + offset);  // NOLINT(performance-no-int-to-ptr)
      return (offset | (last - offset)) >> 63;
    };
    std::uint64_t strays = 1;
    if (rest == wave.all_lanes()) {
      strays = vectorised([&point, lanes = wave.lanes] {
        std::uint64_t outside = 0;
        for_all_lanes(lanes, [&outside, point](auto lane) { outside |= point(lane); });
        return outside;
      });
    }
    LaneMask inside = rest;
    if (strays != 0) for_each_lane(rest, [&](int lane) { inside &= ~(point(lane) << lane); });
    visit(wave, *region, access, inside);
    rest &= ~inside;
  }
}

LaneMask GlobalPort::visit_tail(Wave& wave, Region& region, Access& access, int first) {
  const std::uint64_t address = access.addresses[first];
  const bool is_atomic = access.use == Use::kAtomic || (access.use == Use::kRead && wave.op->precedes_swap);
  if (!is_atomic || access.bytes != 4 || address % 4 != 0 || access.tail_lanes != 0 || region.allocation.read_only)
    return 0;
  const std::span<std::byte> tail = region.allocation.bytes.subspan(address - region.allocation.address);
  for_each_lane(access.lanes, [&](int lane) {
    if (access.addresses[lane] != address) return;
    access.tail_lanes |= LaneMask{1} << lane;
    access.pointers[lane] = tail.data();
  });
  access.bytes = access.tail_bytes = static_cast<int>(tail.size());
  visit(wave, region, access, access.tail_lanes);
  access.bytes = 4;
  return access.tail_lanes;
}

bool GlobalPort::enter(Wave& wave, Region& region, Access& access) {
  Worker& worker = *wave.worker;
  if (access.use == Use::kRead) {
    if (!region.note_read()) return false;
    access.coherent = access.coherent || wave.op->precedes_swap;
  } else if (!region.note_write() && worker.dispatch.has_rivals) {
    throw Restart{.written = region.allocation.address};
  }
  if (access.coherent || access.use == Use::kAtomic) wave.group->cluster.wait_for_earlier_ones();
  if (region.allocation.is_mailbox) {
    if (access.use == Use::kRead && access.coherent) worker.dispatch.answer_calls();
    return false;
  }
  if (worker.checks_races_exactly()) races_.begin(wave, access);
  return true;
}

void GlobalPort::visit(Wave& wave, Region& region, Access& access, LaneMask lanes) {
  const Allocation& allocation = region.allocation;
  const auto offset_of = [&](int lane) { return access.addresses[lane] - allocation.address; };
  if (access.use != Use::kRead && allocation.read_only) {
    return for_each_lane(lanes, [&](int lane) {
      wave.report(FindingKind::kReadOnlyWrite, Severity::kError, lane, [&] {
        return fmt::format("writes at offset {} of {}, which is read-only", offset_of(lane), allocation.name);
      });
      access.pointers[lane] = nowhere(access.use);
    });
  }
  const bool is_recorded = enter(wave, region, access);
  if (access.returns || (access.coherent && access.use == Use::kRead)) {
    const int first = std::countr_zero(lanes);
    note_poll(wave, access.addresses[first], {access.pointers[first], static_cast<std::size_t>(access.bytes)});
  }
  if (!is_recorded) return;
  if (wave.worker->checks_races_exactly()) {
    for_each_lane(lanes, [&](int lane) { races_.touch(wave, lane, allocation, offset_of(lane), access); });
  }
  if (access.use == Use::kRead && allocation.is_output) {
    for_each_lane(lanes, [&](int lane) {
      if (const std::uint64_t bytes = unwritten_bytes(wave, region, offset_of(lane), access.bytes, lane))
        access.doubted.push_back({lane, static_cast<Word>(bytes)});
    });
  }
  std::uint64_t begin = offset_of(std::countr_zero(lanes));
  std::uint64_t end = begin;
  access.may_overlap = lanes != access.lanes;
  if (lanes == wave.all_lanes() && is_one_run(access, wave.lanes))
    return record(wave, region, begin, begin + std::uint64_t{1} * wave.lanes * access.bytes, access);
  for_each_lane(lanes, [&](int lane) {
    const std::uint64_t offset = offset_of(lane);
    access.may_overlap |= offset < end;
    if (offset < begin || offset > end)
      record(wave, region, std::exchange(begin, offset), std::exchange(end, offset), access);
    end = std::max(end, offset + access.bytes);
  });
  record(wave, region, begin, end, access);
}

void GlobalPort::record(const Wave& wave, Region& region, std::uint64_t begin, std::uint64_t end,
                        const Access& access) {
  const bool compares = wave.worker->dispatch.has_rivals && !wave.worker->attempt.careful;
  if (access.use == Use::kRead && !compares) return;
  for (std::uint64_t number = begin / kPageBytes; number * kPageBytes < end; ++number) {
    const std::uint64_t start = number * kPageBytes;
    PageUses& page = region.page(number);
    if (compares)
      footprint_.add(page, std::max(begin, start) - start, std::min(end - start, kPageBytes),
                     access.coherent ? Use::kAtomic : access.use);
  }
  if (access.use != Use::kRead && !region.written.empty()) std::memset(&region.written[begin], 1, end - begin);
}

std::uint64_t GlobalPort::unwritten_bytes(Wave& wave, const Region& region, std::uint64_t offset, int bytes, int lane) {
  std::uint64_t unwritten = 0;
  for (int i = 0; i < bytes; ++i) unwritten |= std::uint64_t{region.written[offset + i] == 0} << i;
  if (unwritten == 0 || wave.op->precedes_swap) return 0;
  wave.suspect(wave, *wave.op, FindingKind::kUninitializedRead, Severity::kWarning, lane, [&] {
    return fmt::format("reads byte {} of {}, an output, before anything has written it; a GPU's may hold anything",
                       offset + std::countr_zero(unwritten), region.allocation.name);
  });
  return unwritten;
}

std::uint64_t GlobalPort::read_uniform(Wave& wave, std::uint64_t address, std::span<std::byte> to, bool coherent) {
  const int wanted = static_cast<int>(to.size());
  const int lane = std::countr_zero(wave.exec()) % kMaxLanes;
  const auto overrun = [&] { return describe_overrun(address, wanted, Use::kRead); };
  wave.worker->traffic.global.read += wanted;
  Region* const region = region_at(address);
  if (region == nullptr) {
    wave.report(FindingKind::kOutOfBounds, Severity::kError, lane, overrun);
    return 0;
  }
  const Allocation& allocation = region->allocation;
  const std::uint64_t offset = address - allocation.address;
  const int bytes = static_cast<int>(std::min<std::uint64_t>(wanted, allocation.bytes.size() - offset));
  // Compilers widen an aligned load to whole words, and three words to four.
  std::uint64_t doubted = wave.op->precedes_swap ? 0 : low_bits(wanted) & ~low_bits(bytes);
  if (doubted != 0) wave.suspect(wave, *wave.op, FindingKind::kOutOfBounds, Severity::kError, lane, overrun);
  Access access(Use::kRead, bytes, 0);
  access.coherent = coherent;
  if (enter(wave, *region, access)) {
    if (wave.worker->checks_races_exactly()) races_.touch(wave, lane, allocation, offset, access);
    if (allocation.is_output) doubted |= unwritten_bytes(wave, *region, offset, bytes, lane);
    record(wave, *region, offset, offset + bytes, access);
  }
  std::memcpy(to.data(), &allocation.bytes[offset], bytes);
  if (coherent) note_poll(wave, address, to);
  return doubted;
}

}  // namespace wavemma::engine
