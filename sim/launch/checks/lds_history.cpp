#include "wavemma/sim/launch/checks/lds_history.h"

#include <fmt/core.h>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

constexpr std::size_t kMostRecentReads = 128;

constexpr bool is_ds(int stream) { return stream % kQueues == static_cast<int>(Queue::kLds); }

}  // namespace

OwnAccesses::OwnAccesses(Wave& wave, Queue current)
    : own_(&wave.clocks.completed[stream_of(wave.index, Queue::kNone)]) {
  std::copy_n(own_, kQueues, saved_.begin());
  for (const Queue queue : {Queue::kLds, current}) own_[static_cast<int>(queue)] = wave.counters.issued(queue);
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
  for (std::vector<RecentRead>& reads : recent_) reads.clear();
  std::fill_n(last_writes_.begin(), waves * kQueues, 0);
}

LdsHistory::Stamp LdsHistory::stamp_of(const Wave& wave, Queue queue, const LdsLanes& at, Use use) {
  return {.number = wave.counters.issued(queue),
          .stream = static_cast<std::uint8_t>(stream_of(wave.index, queue)),
          .atomic = use == Use::kAtomic || (use == Use::kRead && wave.op->precedes_swap),
          .uniform = use == Use::kRead && at.lowest == at.highest && queue == Queue::kLds,
          .op = wave.program().number_of(*wave.op) & 0x3fffff};
}

LaneMask LdsHistory::lanes_with_open_writes(const Wave& wave, const LdsLanes& at) const {
  return vectorised([&] {
    const std::uint32_t* const completed = wave.clocks.completed.data();
    std::uint32_t any_open = 0;
    for (std::size_t first = 0; first < recent_.size() * kQueues; first += kQueues) {
      for (std::size_t stream = first; stream < first + kQueues; ++stream)
        any_open |= last_writes_[stream] > completed[stream] ? 1 : 0;
    }
    LaneMask lanes = 0;
    if (any_open == 0 && unwritten_ == 0) return lanes;
    const Stamp* const writes = writes_.data();
    const int bits = granule_bits_;
    const Word last = at.bytes - 1;
    for_each_lane(at.lanes, [&](int lane) {
      for (Word granule = at.offsets[lane] >> bits, end = (at.offsets[lane] + last) >> bits; granule <= end;
           ++granule) {
        if (writes[granule].number > completed[writes[granule].stream]) [[unlikely]]
          lanes |= LaneMask{1} << lane;
      }
    });
    return lanes;
  });
}

void LdsHistory::remember_read(const Wave& wave, const LdsLanes& at, Stamp now) {
  if (!is_ds(now.stream)) {
    std::vector<RecentRead> alone{{at, now}};
    return enter_reads(alone);
  }
  std::vector<RecentRead>& reads = recent_[wave.index];
  const auto is_over = [&](const RecentRead& read) {
    return std::ranges::all_of(wave.group->waves, [&](const Wave& other) {
      return other.state == Wave::State::kEnded || read.stamp.number <= other.clocks.completed[now.stream];
    });
  };
  if (reads.size() == kMostRecentReads ||
      (reads.size() % 32 == 0 && !reads.empty() && is_over(reads[reads.size() / 2]))) {
    reads.erase(reads.begin(), std::ranges::partition_point(reads, is_over));
    if (reads.size() > kMostRecentReads / 2) enter_reads(reads);
  }
  reads.push_back({at, now});
}

void LdsHistory::enter_reads(std::vector<RecentRead>& reads) {
  readers_.resize(writes_.size());
  for (const auto& [at, stamp] : reads) {
    for_each_lane(at.lanes, [&, now = stamp, last = at.bytes - 1, &offsets = at.offsets](int lane) {
      for (Word granule = offsets[lane] >> granule_bits_; granule <= (offsets[lane] + last) >> granule_bits_;
           ++granule) {
        Readers& readers = readers_[granule];
        if (readers.last.stream != now.stream) readers.other = readers.last;
        readers.last = now;
      }
    });
  }
  reads.clear();
}

bool LdsHistory::read_plainly(Wave& wave, Queue queue, const LdsLanes& at) {
  const OwnAccesses own(wave, queue);
  const Stamp now = stamp_of(wave, queue, at, Use::kRead);
  if ((now.uniform != 0 && wave.worker->attempt.careful) || lanes_with_open_writes(wave, at) != 0) return false;
  remember_read(wave, at, now);
  return true;
}

void LdsHistory::read(Wave& wave, Queue queue, const LdsLanes& at, Access& access) {
  const OwnAccesses own(wave, queue);
  const Stamp now = stamp_of(wave, queue, at, Use::kRead);
  for_each_lane(lanes_with_open_writes(wave, at),
                [&](int lane) { examine_read(wave, access, lane, at.offsets[lane], now); });
  remember_read(wave, at, now);
  // A write may yet come that races with this read, and then it matters whether the value is used.
  if (now.uniform != 0 && wave.worker->attempt.careful && !wave.doubts.is_used(*wave.op))
    for_each_lane(at.lanes, [&](int lane) { access.doubted.push_back({lane, static_cast<Word>(low_bits(at.bytes))}); });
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

void LdsHistory::write(Wave& wave, Queue queue, const LdsLanes& at, const Access& access) {
  if (const int bits = std::countr_zero(at.alignment | at.bytes); bits < granule_bits_)
    throw Restart{.lds_granule = 1 << bits};
  const OwnAccesses own(wave, queue);
  const Stamp now = stamp_of(wave, queue, at, access.use);
  // Among DS instructions a barrier alone puts a read before a write.
  const Clocks& clocks = wave.clocks;
  for (std::vector<RecentRead>& reads : recent_) {
    for (auto read = reads.rbegin(); read != reads.rend(); ++read) {
      const Stamp stamp = read->stamp;
      if (stamp.number <=
          std::max(clocks.completed[stamp.stream], queue == Queue::kLds ? clocks.issued[stamp.stream] : 0))
        break;
      if (read->at.lowest >= at.highest + at.bytes || at.lowest >= read->at.highest + read->at.bytes) continue;
      enter_reads(reads);
      break;
    }
  }
  const std::uint32_t* const completed = clocks.completed.data();
  const auto is_open = [=](Stamp stamp) { return stamp.number > completed[stamp.stream]; };
  const int bits = granule_bits_;
  const Word granules = at.bytes >> bits;
  const bool needs_content = access.use == Use::kAtomic;
  const Readers* const readers = readers_.empty() ? nullptr : readers_.data();
  Stamp* const writes = writes_.data();
  std::size_t first_written = 0;
  for_each_lane(at.lanes, [&](int lane) {
    const Word first = at.offsets[lane] >> bits;
    bool is_examined = false;
    for (Word granule = first; granule < first + granules; ++granule) {
      const Stamp earlier = writes[granule];
      const bool is_new = earlier.stream == 0;
      first_written += is_new ? 1 : 0;
      if ((is_new ? needs_content : is_open(earlier)) ||
          (readers != nullptr && (is_open(readers[granule].last) || is_open(readers[granule].other)))) [[unlikely]] {
        if (!std::exchange(is_examined, true)) examine_write(wave, access, lane, at.offsets[lane], now);
      }
      writes[granule] = now;
    }
  });
  unwritten_ -= first_written;
  last_writes_[now.stream] = now.number;
}

/// Atomics do not race with each other, nor do writes of the same value, which compilers make for replicated data.
void LdsHistory::examine_write(Wave& wave, const Access& access, int lane, Word offset, Stamp now) const {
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
      if (access.use == Use::kWrite && bytes_of(*access.data, lane)[i] == access.pointers[lane][i]) continue;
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
