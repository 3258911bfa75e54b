#include "wavemma/sim/launch/checks/lds_history.h"

#include <fmt/core.h>

#include <ranges>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

constexpr bool is_ds(int stream) { return stream % kQueues == static_cast<int>(Queue::kLds); }

}  // namespace

InOrder::InOrder(Wave& wave, Queue queue)
    : completed_(wave.clocks.completed[stream_of(wave.index, queue)]), saved_(completed_) {
  completed_ = std::max(completed_, wave.counters.issued(queue));
}

void report_lds_race(Wave& wave, const Access& access, int lane, Word byte, LdsHistory::Stamp now,
                     LdsHistory::Stamp earlier, bool earlier_wrote) {
  const int other_wave = static_cast<int>(earlier.stream) / kQueues;
  const bool own = other_wave == wave.index;
  if (!own && !wave.worker->options.check_races) return;
  const bool lacks_wait = own || earlier.number <= wave.clocks.issued[earlier.stream];
  const FindingKind kind = lacks_wait ? FindingKind::kMissingWait : FindingKind::kLdsRace;
  // The guides ask for the wait. But LLVM's memory model has all waves' DS instructions run in one order.
  const Severity severity =
      lacks_wait && is_ds(now.stream) && is_ds(earlier.stream) ? Severity::kWarning : Severity::kError;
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
  if ((now.uniform | earlier.uniform) == 0) return wave.report(kind, severity, lane, message);
  if (!wave.worker->attempt.careful) throw Restart{.careful = true};
  now.uniform != 0 ? wave.suspect(wave, *wave.op, kind, severity, lane, message)
                   : wave.suspect(wave.group->waves[other_wave], other, kind, severity, lane, message);
}

void LdsHistory::reset(std::size_t bytes, int granule, int waves) {
  granule_bits_ = std::countr_zero(static_cast<unsigned>(granule));
  unwritten_ = (bytes + granule - 1) / granule;
  writes_.assign(unwritten_, kNeverWritten);
  readers_.clear();
  recent_.resize(waves);
  for (RecentReads& recent : recent_) {
    recent.reads.clear();
    recent.used = 0;
  }
  ++writes_made_;
  std::fill_n(last_writes_.begin(), waves * kQueues, 0);
}

LdsHistory::Stamp LdsHistory::stamp_of(const Wave& wave, Queue queue, const LdsLanes& at, Use use) {
  return {.number = wave.counters.issued(queue),
          .stream = static_cast<std::uint8_t>(stream_of(wave.index, queue)),
          .atomic = use == Use::kAtomic || (use == Use::kRead && wave.op->precedes_swap),
          .uniform = use == Use::kRead && at.is_uniform() && queue == Queue::kLds,
          .op = wave.op->number & 0x3fffff};
}

LaneMask LdsHistory::lanes_with_open_writes(const Wave& wave, const LdsLanes& at) {
  const std::uint32_t* const completed = wave.clocks.completed.data();
  std::uint64_t& quiet_at = recent_[wave.index].quiet_at;
  if (quiet_at == writes_made_) return 0;
  const auto streams = static_cast<std::ptrdiff_t>(recent_.size()) * kQueues;
  if (unwritten_ == 0 &&
      std::equal(last_writes_.begin(), last_writes_.begin() + streams, completed, std::less_equal())) {
    quiet_at = writes_made_;
    return 0;
  }
  return vectorised(
      [&, writes = writes_.data(), bits = granule_bits_, words = at.addresses->words.data(), offset = at.offset] {
        const Word last = at.bytes - 1;
        const auto is_open = [=](Word granule) { return writes[granule].number > completed[writes[granule].stream]; };
        LaneMask lanes = 0;
        if ((at.addresses->alignment | offset) % at.bytes == 0 && std::has_single_bit<Word>(at.bytes) &&
            last >> bits == 0) {
          for_each_lane(at.addresses->lanes, [&](int lane) {
            if (is_open((words[lane] + offset) >> bits)) [[unlikely]]
              lanes |= LaneMask{1} << lane;
          });
          return lanes;
        }
        for_each_lane(at.addresses->lanes, [&](int lane) {
          for (Word granule = (words[lane] + offset) >> bits, end = (words[lane] + offset + last) >> bits;
               granule <= end; ++granule) {
            if (is_open(granule)) [[unlikely]]
              lanes |= LaneMask{1} << lane;
          }
        });
        return lanes;
      });
}

LdsAddresses& LdsHistory::new_addresses(const Wave& wave) {
  RecentReads& recent = recent_[wave.index];
  if (recent.addresses.empty()) recent.addresses.resize(RecentReads::kMostAddresses);
  if (recent.used == RecentReads::kMostAddresses || (recent.reads.empty() && recent.used != 0)) {
    settle(wave, recent);
    recent.used = 0;
  }
  return recent.addresses[recent.used++];
}

const LdsAddresses* LdsHistory::last_addresses(const Wave& wave) {
  RecentReads& recent = recent_[wave.index];
  // Starting again at the front after a barrier keeps the list in the cache.
  if (std::exchange(recent.barriers_passed, wave.barriers_passed[0]) != wave.barriers_passed[0] &&
      !recent.reads.empty()) {
    const Stamp last = recent.reads.back().second;
    if (std::ranges::all_of(wave.group->waves,
                            [&](const Wave& other) { return last.number <= other.clocks.completed[last.stream]; })) {
      recent.reads.clear();
      recent.used = 0;
    }
  }
  return recent.used == 0 ? nullptr : &recent.addresses[recent.used - 1];
}

void LdsHistory::settle(const Wave& wave, RecentReads& recent) {
  if (recent.reads.empty()) return;
  const int stream = recent.reads.front().second.stream;
  std::uint32_t over = UINT32_MAX;
  for (const Wave& other : wave.group->waves) {
    if (other.state != Wave::State::kEnded) over = std::min(over, other.clocks.completed[stream]);
  }
  const auto is_over = [=](const auto& read) { return read.second.number <= over; };
  for (auto read = std::ranges::partition_point(recent.reads, is_over); read != recent.reads.end(); ++read)
    enter_read(read->first, read->second);
  recent.reads.clear();
}

void LdsHistory::enter_read(const LdsLanes& at, Stamp now) {
  readers_.resize(writes_.size());
  for_each_lane(at.addresses->lanes, [&, all = readers_.data(), bits = granule_bits_](int lane) {
    for (Word granule = at[lane] >> bits, end = (at[lane] + at.bytes - 1) >> bits; granule <= end; ++granule) {
      Readers& readers = all[granule];
      if (readers.last.stream != now.stream) readers.other = readers.last;
      readers.last = now;
    }
  });
}

void LdsHistory::remember_read(const Wave& wave, const LdsLanes& at, Stamp now) {
  if (!is_ds(now.stream)) return enter_read(at, now);
  RecentReads& recent = recent_[wave.index];
  if (recent.reads.size() == RecentReads::kMostReads) settle(wave, recent);
  recent.reads.emplace_back(at, now);
}

bool LdsHistory::read_plainly(Wave& wave, const LdsLanes& at) {
  if ((at.is_uniform() && wave.worker->attempt.careful) || lanes_with_open_writes(wave, at) != 0) return false;
  remember_read(wave, at, stamp_of(wave, Queue::kLds, at, Use::kRead));
  return true;
}

void LdsHistory::read(Wave& wave, Queue queue, const LdsLanes& at, Access& access) {
  const InOrder own(wave, queue);
  const Stamp now = stamp_of(wave, queue, at, Use::kRead);
  for_each_lane(lanes_with_open_writes(wave, at), [&](int lane) { examine_read(wave, access, lane, at[lane], now); });
  if (queue != Queue::kLds) recent_[wave.index].quiet_at = 0;  // It may have been so for this queue alone.
  remember_read(wave, at, now);
  // A write may yet come that races with this read, and then it matters whether the value is used.
  if (now.uniform != 0 && wave.worker->attempt.careful && !wave.doubts.is_used(*wave.op))
    for_each_lane(at.addresses->lanes,
                  [&](int lane) { access.doubted.push_back({lane, static_cast<Word>(low_bits(at.bytes))}); });
}

void LdsHistory::examine_read(Wave& wave, Access& access, int lane, Word offset, Stamp now) const {
  Word unwritten = 0;
  bool races = false;
  for (int i = 0; i < access.bytes; ++i) {
    const Stamp write = writes_[(offset + i) >> granule_bits_];
    if (write.stream == 0) {
      unwritten |= 1U << i;
    } else if (write.number > wave.clocks.completed[write.stream] && (write.atomic & now.atomic) == 0 &&
               !std::exchange(races, true)) {
      report_lds_race(wave, access, lane, offset + i, now, write, true);
    }
  }
  if (unwritten == 0) return;
  access.doubted.push_back({lane, unwritten});
  wave.suspect(wave, *wave.op, FindingKind::kUnwrittenLds, Severity::kWarning, lane, [&] {
    return fmt::format("reads byte {} of LDS, which has not been written", offset + std::countr_zero(unwritten));
  });
}

void LdsHistory::write(Wave& wave, Queue queue, const LdsLanes& at, Access& access) {
  if (const int bits = std::countr_zero(at.addresses->alignment | at.offset | at.bytes); bits < granule_bits_)
    throw Restart{.lds_granule = 1 << bits};
  const InOrder own(wave, queue);
  const Stamp now = stamp_of(wave, queue, at, access.use);
  const Clocks& clocks = wave.clocks;
  for (RecentReads& recent : recent_) {
    for (const auto& [read, stamp] : std::views::reverse(recent.reads)) {
      // Among DS instructions a barrier alone puts a read before a write.
      if (stamp.number <=
          std::max(clocks.completed[stamp.stream], queue == Queue::kLds ? clocks.issued[stamp.stream] : 0))
        break;
      if (read.begin() >= at.end() || at.begin() >= read.end()) continue;
      settle(wave, recent);
      break;
    }
  }
  const Word granules = at.bytes >> granule_bits_;
  const auto for_each_granule = [words = at.addresses->words.data(), lanes = at.addresses->lanes, offset = at.offset,
                                 bits = granule_bits_, granules](const auto& visit) {
    if (granules == 1) return for_each_lane(lanes, [&](int lane) { visit(lane, (words[lane] + offset) >> bits); });
    for_each_lane(lanes, [&](int lane) {
      for (Word granule = (words[lane] + offset) >> bits, end = granule + granules; granule < end; ++granule)
        visit(lane, granule);
    });
  };
  const auto is_open = [completed = clocks.completed.data()](const Stamp& stamp) {
    return stamp.number > completed[stamp.stream];
  };
  Stamp* const writes = writes_.data();
  const bool is_plain =
      readers_.empty() && vectorised([&] {
        Word open = 0;
        for_each_granule([&](int /*lane*/, Word granule) { open += is_open(writes[granule]) ? 1 : 0; });
        return open == 0;
      });
  if (!is_plain) {
    LaneMask suspects = 0;
    for_each_granule([&](int lane, Word granule) {
      const bool is_new = writes[granule].stream == 0;
      const bool is_read = !readers_.empty() && (is_open(readers_[granule].last) || is_open(readers_[granule].other));
      suspects |= LaneMask{is_read || (is_new ? access.use == Use::kAtomic : is_open(writes[granule]))} << lane;
    });
    for_each_lane(suspects, [&](int lane) { examine_write(wave, access, lane, at[lane], now); });
    for_each_granule(
        [&](int /*lane*/, Word granule) { unwritten_ -= std::exchange(writes[granule].stream, 1) == 0 ? 1 : 0; });
  }
  access.may_overlap = vectorised([&, stamp = std::bit_cast<std::uint64_t>(now)] {
    Word repeats = 0;
    for_each_granule([&](int /*lane*/, Word granule) {
      repeats += std::bit_cast<std::uint64_t>(writes[granule]) == stamp ? 1 : 0;
      writes[granule] = std::bit_cast<Stamp>(stamp);
    });
    return repeats != 0;
  });
  last_writes_[now.stream] = now.number;
  ++writes_made_;
}

/// Atomics do not race with each other, nor do writes of the same value, which compilers make for replicated data.
[[gnu::noinline]] void LdsHistory::examine_write(Wave& wave, const Access& access, int lane, Word offset,
                                                 Stamp now) const {
  const auto races = [&](Stamp stamp) {
    return stamp.number > wave.clocks.completed[stamp.stream] && (stamp.atomic & now.atomic) == 0;
  };
  for (int i = 0; i < access.bytes; ++i) {
    const Word byte = offset + i;
    const Stamp write = writes_[byte >> granule_bits_];
    if (write.stream == 0 && access.use == Use::kAtomic) {
      return wave.report(FindingKind::kUnwrittenLds, Severity::kWarning, lane,
                         [&] { return fmt::format("updates byte {} of LDS, which has not been written", byte); });
    }
    if (write.stream != 0 && races(write)) {
      if (access.use == Use::kWrite && access.data.byte(lane, i) == access.pointers[lane][i]) continue;
      return report_lds_race(wave, access, lane, byte, now, write, true);
    }
    if (readers_.empty()) continue;
    for (const Stamp read : {readers_[byte >> granule_bits_].last, readers_[byte >> granule_bits_].other}) {
      const bool is_in_order =
          is_ds(now.stream) && is_ds(read.stream) && read.number <= wave.clocks.issued[read.stream];
      if (races(read) && !is_in_order) return report_lds_race(wave, access, lane, byte, now, read, false);
    }
  }
}

}  // namespace wavemma::engine
