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

/// While it lives, the wave's clocks have its own accesses: the complete ones, and all that are in order with this one.
class OwnAccesses {
 public:
  OwnAccesses(Wave& wave, Queue current) : own_(&wave.clocks.completed[stream_of(wave.index, Queue::kNone)]) {
    for (int number = 1; number < kQueues; ++number) {
      const auto queue = static_cast<Queue>(number);
      saved_[number] = own_[number];
      const bool in_order = queue == current || queue == Queue::kLds;
      own_[number] = std::max(own_[number], in_order ? wave.counters.issued(queue) : wave.counters.completed(queue));
    }
  }
  OwnAccesses(const OwnAccesses&) = delete;
  OwnAccesses& operator=(const OwnAccesses&) = delete;
  ~OwnAccesses() { std::ranges::copy(saved_, own_); }

 private:
  std::uint32_t* own_;
  std::array<std::uint32_t, kQueues> saved_{};
};

}  // namespace

void Lds::reset(std::size_t bytes, int granule) {
  granule_bits_ = std::countr_zero(static_cast<unsigned>(granule));
  // A compiler may widen an access to the aligned word that holds it.
  bytes_.assign((bytes + 3) / 4 * 4, kUnwrittenByte);
  histories_.assign((bytes_.size() + granule - 1) / granule, History{});
  barriers_.clear();
}

void Lds::locate(Wave& wave, Queue queue, Access& access) {
  if (access.lanes == 0) return;
  const std::uint64_t first = access.addresses[std::countr_zero(access.lanes)];
  std::uint64_t highest = 0;
  std::uint64_t differences = 0;
  const auto place = [&, base = reinterpret_cast<std::uintptr_t>(bytes_.data())](auto lane) {
    const std::uint64_t address = access.addresses[lane];
    highest = std::max<std::int64_t>(highest, address);
    differences |= address ^ first;
    access.pointers[lane] =
        reinterpret_cast<std::byte*>(base + address);  // NOLINT(performance-no-int-to-ptr): see below.
  };
  if (access.lanes == wave.all_lanes()) {
    vectorised([&] { for_all_lanes(wave.lanes, place); });
  } else {
    for_each_lane(access.lanes, place);
  }
  LaneMask inside = access.lanes;
  if (!is_inside(highest, access.bytes)) {
    for_each_lane(access.lanes, [&](int lane) {
      if (is_inside(access.addresses[lane], access.bytes)) return;
      inside &= ~(LaneMask{1} << lane);
      leave_out(wave, access, lane);
    });
  }
  wave.worker->traffic.lds.add(access.use != Use::kWrite, access.use != Use::kRead,
                               std::popcount(inside) * access.bytes);

  if (differences == 0 && !barriers_.empty()) {
    if (const auto barrier = barriers_.find(first); barrier != barriers_.end()) wave.acquire(barrier->second.published);
  }
  const OwnAccesses own(wave, queue);
  const Stamp now{.number = wave.counters.issued(queue),
                  .stream = static_cast<std::uint8_t>(stream_of(wave.index, queue)),
                  .atomic = access.use == Use::kAtomic || (access.use == Use::kRead && wave.op->precedes_swap),
                  .uniform = access.use == Use::kRead && differences == 0 && queue == Queue::kLds,
                  .op = wave.program().number_of(*wave.op) & 0x3fffff};
  if (access.use == Use::kRead) return read(wave, access, inside, now);
  if (const std::uint64_t alignment = first | differences | access.bytes; alignment % (1 << granule_bits_) != 0) {
    std::uint64_t used = access.bytes | 1 << granule_bits_;
    for_each_lane(inside, [&](int lane) { used |= access.addresses[lane]; });
    if (std::countr_zero(used) < granule_bits_) throw Restart{.lds_granule = 1 << std::countr_zero(used)};
  }
  write(wave, access, inside, now);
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

void Lds::read(Wave& wave, Access& access, LaneMask lanes, Stamp now) {
  const std::uint32_t* const completed = wave.clocks.completed.data();
  History* const histories = histories_.data();
  const int bits = granule_bits_;
  const std::uint64_t last_byte = access.bytes - 1;
  LaneMask suspects = 0;
  for_each_lane(now.uniform != 0 ? lanes & -lanes : lanes, [&](int lane) {
    const std::uint64_t address = access.addresses[lane];
    History* history = histories + (address >> bits);
    const History* const last = histories + ((address + last_byte) >> bits);
    do {
      if (history->write.number > completed[history->write.stream]) [[unlikely]]
        suspects |= LaneMask{1} << lane;
      if (history->read.stream != now.stream) history->other_read = history->read;
      history->read = now;
    } while (history++ != last);
  });
  if (now.uniform != 0 && suspects != 0) suspects = lanes;
  for_each_lane(suspects, [&](int lane) { examine_read(wave, access, lane, now); });
  // A write may yet come that races with this read, and then it matters whether the value is used.
  if (now.uniform != 0 && wave.worker->attempt.careful && !wave.doubts.is_used(*wave.op))
    for_each_lane(lanes,
                  [&](int lane) { access.doubted.push_back({lane, static_cast<Word>(low_bits(access.bytes))}); });
}

void Lds::examine_read(Wave& wave, Access& access, int lane, Stamp now) {
  Word unwritten = 0;
  bool races = false;
  for (int i = 0; i < access.bytes; ++i) {
    const std::uint64_t byte = access.addresses[lane] + i;
    const Stamp write = histories_[byte >> granule_bits_].write;
    if (write.stream == 0) {
      unwritten |= 1U << i;
    } else if (write.number > wave.clocks.completed[write.stream] && (write.atomic & now.atomic) == 0 &&
               !std::exchange(races, true)) {
      report_race(wave, access, lane, byte, now, write, true);
    }
  }
  if (unwritten == 0) return;
  access.doubted.push_back({lane, unwritten});
  wave.suspect(wave, *wave.op, FindingKind::kUnwrittenLds, Severity::kWarning, lane, [&] {
    return fmt::format("reads byte {} of LDS, which has not been written",
                       access.addresses[lane] + std::countr_zero(unwritten));
  });
}

void Lds::write(Wave& wave, Access& access, LaneMask lanes, Stamp now) {
  const std::uint32_t* const completed = wave.clocks.completed.data();
  const auto is_open = [&](Stamp stamp) { return stamp.number > completed[stamp.stream]; };
  const int granules = access.bytes >> granule_bits_;
  const bool needs_content = access.use == Use::kAtomic;
  for_each_lane(lanes, [&](int lane) {
    const std::span histories(histories_.data() + (access.addresses[lane] >> granule_bits_), granules);
    bool suspect = false;
    for (const History& history : histories) {
      suspect |= (is_open(history.write) && (history.write.stream != 0 || needs_content)) || is_open(history.read) ||
                 is_open(history.other_read);
    }
    if (suspect) [[unlikely]]
      examine_write(wave, access, lane, now);
    for (History& history : histories) history.write = now;
  });
}

/// Atomics do not race with each other, nor do writes of the same value, which compilers make for replicated data.
void Lds::examine_write(Wave& wave, Access& access, int lane, Stamp now) {
  const auto is_open = [&](Stamp stamp) { return stamp.number > wave.clocks.completed[stamp.stream]; };
  for (int i = 0; i < access.bytes; ++i) {
    const std::uint64_t byte = access.addresses[lane] + i;
    const History& history = histories_[byte >> granule_bits_];
    const bool written = history.write.stream != 0;
    if (!written && access.use == Use::kAtomic) {
      return wave.report(FindingKind::kUnwrittenLds, Severity::kWarning, lane,
                         [&] { return fmt::format("updates byte {} of LDS, which has not been written", byte); });
    }
    const bool same = access.use == Use::kWrite && written && (*access.data)[lane][i] == bytes_[byte];
    if (written && is_open(history.write)) {
      if (same || (history.write.atomic & now.atomic) != 0) continue;
      return report_race(wave, access, lane, byte, now, history.write, true);
    }
    for (const Stamp read : {history.read, history.other_read}) {
      if (is_open(read) && (read.atomic & now.atomic) == 0)
        return report_race(wave, access, lane, byte, now, read, false);
    }
  }
}

void Lds::report_race(Wave& wave, const Access& access, int lane, std::uint64_t byte, Stamp now, Stamp earlier,
                      bool earlier_wrote) {
  const int other_wave = static_cast<int>(earlier.stream) / kQueues;
  const bool own = other_wave == wave.index;
  if (!own && !wave.worker->options.check_races) return;
  const bool lacks_wait = own || earlier.number <= wave.clocks.issued[earlier.stream];
  const FindingKind kind = lacks_wait ? FindingKind::kMissingWait : FindingKind::kLdsRace;
  const Op& other = wave.program().ops[earlier.op];
  const auto message = [&] {
    const std::string start = fmt::format("{} byte {} of LDS, which {} {} at {}", verb_of(access.use), byte,
                                          own ? "this wave" : fmt::format("wave {}", other_wave),
                                          earlier_wrote ? "writes" : "reads", wave.program().place_of(other));
    if (!lacks_wait) return start + ", with no barrier between";
    return fmt::format("{}; no wait{} covers that {}, as {} would", start, own ? "" : " before the barrier",
                       other.text.substr(0, other.text.find(' ')),
                       wait_for(wave, static_cast<Queue>(earlier.stream % kQueues), 0));
  };
  if ((now.uniform | earlier.uniform) == 0) return wave.report(kind, Severity::kError, lane, message);
  if (!wave.worker->attempt.careful) throw Restart{.careful = true};
  now.uniform != 0 ? wave.suspect(wave, *wave.op, kind, Severity::kError, lane, message)
                   : wave.suspect(wave.group->waves[other_wave], other, kind, Severity::kError, lane, message);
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
