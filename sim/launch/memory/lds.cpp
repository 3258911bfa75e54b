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

bool are_equal(const Word* a, const Word* b, int lanes) {
  Word differences = 0;
  for_all_lanes(lanes, [&](std::ptrdiff_t lane) { differences |= a[lane] ^ b[lane]; });
  return differences == 0;
}

/// The inactive lanes get the first active one's address, which changes no bound.
template <class Address>
void set_addresses(LdsAddresses& to, const Address* from, LaneMask active, int lanes) {
  to.lanes = active;
  vectorised([=, words = to.words.data(), &to] {
    for_all_lanes(lanes, [=](std::ptrdiff_t lane) { words[lane] = static_cast<Word>(from[lane]); });
    for_each_lane(low_bits(lanes) & ~active, [=](int lane) { words[lane] = words[std::countr_zero(active)]; });
    Word lowest = ~Word{0};
    Word highest = 0;
    Word alignment = 0;
    for_all_lanes(lanes, [&](std::ptrdiff_t lane) {
      lowest = std::min(lowest, words[lane]);
      highest = std::max(highest, words[lane]);
      alignment |= words[lane];
    });
    to.lowest = lowest;
    to.highest = highest;
    to.alignment = alignment;
  });
}

}  // namespace

void Lds::reset(std::size_t bytes, int granule, int waves) {
  // A compiler may widen an access to the aligned word that holds it.
  bytes_.assign((bytes + 3) / 4 * 4, kUnwrittenByte);
  history_.reset(bytes_.size(), granule, waves);
  barriers_.clear();
}

std::pair<const Word*, const std::byte*> Lds::locate_plain_read(Wave& wave, const Word* addresses, Word offset,
                                                                int bytes) {
  return vectorised([&]() -> std::pair<const Word*, const std::byte*> {
    const LdsAddresses* known = history_.last_addresses(wave);
    if (known == nullptr || known->lanes != wave.all_lanes() ||
        !are_equal(known->words.data(), addresses, wave.lanes)) {
      LdsAddresses& room = history_.new_addresses(wave);
      set_addresses(room, addresses, wave.all_lanes(), wave.lanes);
      known = &room;
    }
    const LdsLanes at{known, offset, bytes};
    const bool may_poll = at.is_uniform() && !barriers_.empty();
    if (may_poll || !is_inside(std::uint64_t{known->highest} + offset, bytes) || !history_.read_plainly(wave, at))
      return {};
    wave.worker->traffic.lds.read += std::int64_t{wave.lanes} * bytes;
    return {known->words.data(), bytes_.data() + offset};
  });
}

void Lds::locate(Wave& wave, Queue queue, Access& access) {
  if (access.lanes == 0) return;
  LdsAddresses of_write;  // NOLINT(*-member-init)
  LdsAddresses& addresses = access.use == Use::kRead ? history_.new_addresses(wave) : of_write;
  set_addresses(addresses, access.addresses.data(), access.lanes, wave.lanes);
  vectorised([pointers = access.pointers.data(), words = addresses.words.data(), base = address_of(bytes_.data()),
              lanes = wave.lanes] {
    for_all_lanes(lanes, [=](std::ptrdiff_t lane) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): those out of bounds are replaced.
      pointers[lane] = reinterpret_cast<std::byte*>(base + words[lane]);
    });
  });
  if (!is_inside(addresses.highest, access.bytes)) {
    LaneMask inside = access.lanes;
    for_each_lane(access.lanes, [&](int lane) {
      if (is_inside(addresses.words[lane], access.bytes)) return;
      inside &= ~(LaneMask{1} << lane);
      leave_out(wave, access, lane);
    });
    if (inside == 0) return;
    set_addresses(addresses, access.addresses.data(), inside, wave.lanes);
  }
  const LdsLanes at{&addresses, 0, access.bytes};
  wave.worker->traffic.lds.add(access.use != Use::kWrite, access.use != Use::kRead,
                               std::int64_t{std::popcount(addresses.lanes)} * at.bytes);
  if (const auto barrier = barriers_.find(at.begin()); barrier != barriers_.end() && at.is_uniform())
    wave.acquire(barrier->second.published);
  access.use == Use::kRead ? history_.read(wave, queue, at, access) : history_.write(wave, queue, at, access);
}

void Lds::leave_out(Wave& wave, Access& access, int lane) const {
  const std::uint64_t address = access.addresses[lane];
  access.pointers[lane] = nowhere(access.use);
  if (masks_lane(static_cast<Word>(address))) return;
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
    const InOrder own(wave, also);
    wave.release(barrier.gathered, true);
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
