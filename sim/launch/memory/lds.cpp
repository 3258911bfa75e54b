#include "wavemma/sim/launch/memory/lds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

/// A NaN in every format of 8 bits or more but the FNUZ ones, so that using LDS before writing it shows in the result.
constexpr std::byte kUnwrittenByte{0xff};
/// The width of a barrier object's pending count. The guide lets it be configured; this is what Triton assumes.
constexpr int kPendingCountBits = 29;

/// Sets the offsets of a whole wave, and what follows from them.
[[gnu::always_inline]] inline void set_offsets(LdsLanes& at, int lanes, const auto& offset_of) {
  Word lowest = ~Word{0};
  Word highest = 0;
  Word alignment = 0;
  for_all_lanes(lanes, [&](std::ptrdiff_t lane) {
    const Word offset = at.offsets[lane] = offset_of(lane);
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
    alignment |= offset;
  });
  at.lowest = lowest;
  at.highest = highest;
  at.alignment = alignment;
}

}  // namespace

void Lds::reset(std::size_t bytes, int granule, int waves) {
  // A compiler may widen an access to the aligned word that holds it.
  bytes_.assign((bytes + 3) / 4 * 4, kUnwrittenByte);
  history_.reset(bytes_.size(), granule, waves);
  barriers_.clear();
}

const std::byte* Lds::locate_plain_read(Wave& wave, const Word* addresses, Word offset, LdsLanes& at) {
  vectorised([&at, addresses, offset, lanes = wave.lanes] {
    set_offsets(at, lanes, [=](std::ptrdiff_t lane) { return addresses[lane] + offset; });
  });
  const bool may_poll = at.lowest == at.highest && !barriers_.empty();
  if (may_poll || !is_inside(at.highest, at.bytes) || !history_.read_plainly(wave, Queue::kLds, at)) return nullptr;
  wave.worker->traffic.lds.read += std::int64_t{wave.lanes} * at.bytes;
  return bytes_.data();
}

void Lds::locate(Wave& wave, Queue queue, Access& access) {
  LdsLanes at;  // NOLINT(*-member-init)
  at.lanes = access.lanes;
  at.bytes = access.bytes;
  const auto place = [&] {
    // The other lanes get the first one's offset, which changes no bound.
    const auto first = static_cast<Word>(access.addresses[std::countr_zero(at.lanes)]);
    for_each_lane(wave.all_lanes() & ~at.lanes, [&](int lane) { access.addresses[lane] = first; });
    vectorised([&at, addresses = access.addresses.data(), lanes = wave.lanes] {
      set_offsets(at, lanes, [=](std::ptrdiff_t lane) { return static_cast<Word>(addresses[lane]); });
    });
  };
  if (at.lanes == 0) return;
  place();
  vectorised([pointers = access.pointers.data(), offsets = at.offsets.data(), base = address_of(bytes_.data()),
              lanes = wave.lanes] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): those out of bounds are replaced.
    for_all_lanes(lanes,
                  [=](std::ptrdiff_t lane) { pointers[lane] = reinterpret_cast<std::byte*>(base + offsets[lane]); });
  });
  if (!is_inside(at.highest, at.bytes)) {
    for_each_lane(access.lanes, [&](int lane) {
      if (is_inside(at.offsets[lane], at.bytes)) return;
      at.lanes &= ~(LaneMask{1} << lane);
      leave_out(wave, access, lane);
    });
    if (at.lanes == 0) return;
    place();
  }
  wave.worker->traffic.lds.add(access.use != Use::kWrite, access.use != Use::kRead,
                               std::int64_t{std::popcount(at.lanes)} * at.bytes);
  if (const auto barrier = barriers_.find(at.lowest); barrier != barriers_.end() && at.lowest == at.highest)
    wave.acquire(barrier->second.published);
  access.use == Use::kRead ? history_.read(wave, queue, at, access) : history_.write(wave, queue, at, access);
}

void Lds::leave_out(Wave& wave, Access& access, int lane) const {
  const std::uint64_t address = access.addresses[lane];
  access.pointers[lane] = nowhere(access.use);
  const auto message = [&] {
    return fmt::format("{} {} bytes at offset {}, outside LDS, which has {} bytes", verb_of(access.use), access.bytes,
                       static_cast<std::int32_t>(address), bytes_.size());
  };
  if (access.use != Use::kRead) return wave.report(FindingKind::kOutOfBounds, Severity::kError, lane, message);
  // It gives zeros and cannot fault, so a pipelined loop may read ahead of its last tile.
  access.doubted.push_back({lane, static_cast<Word>(low_bits(access.bytes))});
  wave.suspect(wave, *wave.op, FindingKind::kOutOfBounds, Severity::kError, lane, message);
}

std::uint64_t Lds::arrive(Wave& wave, std::uint64_t address, Word count, Queue also, int lane) {
  std::uint64_t before = 0;
  if (!is_inside(address, sizeof before)) {
    Access access(Use::kAtomic, sizeof before, LaneMask{1} << lane);
    access.addresses[lane] = address;
    leave_out(wave, access, lane);
    return 0;
  }
  Arrivals& barrier = barriers_[address];
  {
    const OwnAccesses own(wave, also);
    wave.release(barrier.gathered);
  }
  std::memcpy(&before, &bytes_[address], sizeof before);
  // The borrow of a count that goes below zero changes the phase above it.
  Word state = static_cast<Word>(before) - count;
  if ((state >> (kPendingCountBits - 1) & 1) != 0) {
    state = static_cast<Word>((state & ~low_bits(kPendingCountBits)) | (before >> 32 & 0xffff));
    barrier.published = barrier.gathered;
  }
  std::memcpy(&bytes_[address], &state, sizeof state);
  wave.acquire(barrier.published);
  return before;
}

}  // namespace wavemma::engine
