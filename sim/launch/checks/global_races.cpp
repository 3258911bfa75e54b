#include "wavemma/sim/launch/checks/global_races.h"

#include <fmt/core.h>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {

void GlobalRaces::begin(const Wave& wave, const Access& access) {
  const bool coherent = access.coherent || access.use == Use::kAtomic;
  const Record record{.workgroup = wave.group->number,
                      .op = wave.op,
                      .use = access.use,
                      .coherent = coherent,
                      .acquires = coherent && (access.use == Use::kRead || access.returns)};
  const auto now = static_cast<std::uint32_t>(records_.size());
  records_.push_back(record);
  if (record.acquires) workgroups_[record.workgroup].last_acquire = now;
  if (coherent && access.use != Use::kRead) workgroups_[record.workgroup].last_release = now;
}

bool GlobalRaces::races_with(std::uint32_t earlier) {
  const Record& first = records_[earlier];
  const Record& second = records_.back();
  if (earlier == 0 || first.workgroup == second.workgroup || (first.coherent && second.coherent)) return false;
  std::uint32_t& released = workgroups_[first.workgroup].last_release;
  // Where stores write through anyway, an atomic store is a plain instruction. That it is polled gives it away.
  if (second.acquires && first.use == Use::kWrite) released = std::max(released, earlier);
  return released < earlier || workgroups_[second.workgroup].last_acquire <= earlier;
}

void GlobalRaces::touch(Wave& wave, int lane, const Allocation& allocation, std::uint64_t offset,
                        const Access& access) {
  const Record& record = records_.back();
  const auto now = static_cast<std::uint32_t>(records_.size() - 1);
  std::uint32_t rival = 0;
  std::uint64_t contested = 0;
  History* history = nullptr;
  for (std::uint64_t at = offset; at < offset + access.bytes; ++at, ++history) {
    const std::uint64_t address = allocation.address + at;
    if (history == nullptr || address % kPageBytes == 0) history = &pages_[address / kPageBytes][address % kPageBytes];
    const auto consider = [&](std::uint32_t earlier) {
      if (rival != 0 || !races_with(earlier)) return;
      rival = earlier;
      contested = at;
    };
    // Workgroups that write one value twice, as overlapping tiles do, agree in any order.
    if (access.use != Use::kWrite || access.data.byte(lane, static_cast<int>(at - offset)) != allocation.bytes[at])
      consider(history->write);
    if (record.use != Use::kRead) {
      consider(history->read);
      consider(history->other_read);
      history->write = now;
    } else if (!record.coherent &&
               records_[history->write].workgroup != record.workgroup) {  // Else its write stands for it.
      if (records_[history->read].workgroup != record.workgroup) history->other_read = history->read;
      history->read = now;
    }
  }
  if (rival == 0) return;
  wave.report(FindingKind::kGlobalRace, Severity::kError, lane, [&] {
    const Record& other = records_[rival];
    const Dim3 position = wave.worker->options.grid.position(other.workgroup);
    return fmt::format("{} byte {} of {}, which workgroup ({}, {}, {}) {} at {}; nothing orders the two",
                       verb_of(record.use), contested, allocation.name, position.x, position.y, position.z,
                       verb_of(other.use), wave.program().place_of(*other.op));
  });
}

}  // namespace wavemma::engine
