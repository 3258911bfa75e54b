#include "wavemma/sim/launch/machine/workgroup.h"

#include <fmt/core.h>

#include <ranges>

#include "wavemma/sim/launch/machine/dispatch.h"

namespace wavemma::engine {
namespace {

/// Assembly sets EXEC to a constant to choose lanes for a store. That is no divergence.
bool follows_constant_exec(const Wave& wave) {
  for (const Op& op : std::span(wave.program().ops).first(wave.op->number) | std::views::reverse) {
    if (std::ranges::find(op.args.d, kExec, &Arg::reg) != op.args.d.end())
      return op.text.starts_with("s_mov_") && !op.args.s[0].is_register();
  }
  return false;
}

}  // namespace

void Barrier::reset(int member_count, int waves) {
  members = member_count;
  signalled = 0;
  rounds = 0;
  gathered.clear(waves);
  published.clear(waves);
}

void Barrier::complete_if_full(int waves) {
  if (signalled == 0 || signalled < members) return;
  signalled = 0;
  ++rounds;
  published.merge(gathered, waves);
}

Workgroup::Workgroup(Cluster& whole, Worker& worker) : cluster(whole) {
  const Program& program = worker.program;
  const int lanes = program.descriptor.wave();
  const auto items = static_cast<int>(worker.options.block.volume());
  waves.resize((items + lanes - 1) / lanes);
  for (int index = 0; Wave& wave : waves) {
    wave.lanes = lanes;
    wave.launched = low_bits(std::min(lanes, items - index * lanes));
    wave.index = index++;
    wave.group = this;
    wave.worker = &worker;
    wave.set = program.target.instruction_set;
    wave.vectors.resize(static_cast<std::size_t>(program.facts.vector_registers + Wave::kSpareRegisters) * lanes);
  }
}

void Workgroup::start(const Dim3& at, const Dim3& within) {
  const Worker& worker = *waves.front().worker;
  position = at;
  position_in_cluster = within;
  number = at.x + worker.options.grid.x * (at.y + worker.options.grid.y * at.z);
  lds.reset(worker.program.descriptor.lds_bytes + worker.options.shared_bytes, worker.attempt.lds_granule,
            wave_count());
  own_.reset(wave_count(), wave_count());
  named_.clear();
  for (Wave& wave : waves) initialise(wave);
}

Barrier* Workgroup::barrier(int id) {
  if (id == kClusterBarrier) return cluster.groups.size() > 1 ? &cluster.barrier : nullptr;
  if (id == kOwnBarrier) return &own_;
  return id >= 1 && id <= kNamedBarriers ? &named_[id] : nullptr;
}

bool Workgroup::signal(Wave& wave, int id) {
  Barrier* const signalled = barrier(id);
  if (signalled == nullptr) return true;
  if (const LaneMask absent = wave.launched & ~wave.exec();
      absent != 0 && id == kOwnBarrier && !follows_constant_exec(wave)) {
    wave.missed_barrier = {wave.op, absent};
    wave.report(FindingKind::kPartialBarrier, Severity::kWarning, std::countr_zero(absent), [&] {
      return fmt::format("this lane has returned before a barrier that {} of the wave's {} lanes reach",
                         std::popcount(wave.exec()), std::popcount(wave.launched));
    });
  }
  if (id == kOwnBarrier) wave.signalled_round = own_.rounds + 1;
  // The cluster's barrier orders nothing in LDS, since no workgroup can address another's.
  if (id != kClusterBarrier) wave.release(signalled->gathered);
  const bool is_first = signalled->signalled++ == 0;
  signalled->complete_if_full(wave_count());
  for (Wave& other : waves) {
    if (other.state == Wave::State::kAtBarrier) try_to_pass(other);  // At once, so that LDS can forget old reads.
  }
  return is_first;
}

void Workgroup::wait(Wave& wave, int id) {
  if (id >= 0) id = wave.named_barrier;
  if (barrier(id) == nullptr || (id == kOwnBarrier && waves.size() == 1)) return;
  awaited_[wave.index] = id;
  wave.state = Wave::State::kAtBarrier;
  try_to_pass(wave);
}

void Workgroup::try_to_pass(Wave& wave) {
  const int id = awaited_[wave.index];
  const Barrier& awaited = *barrier(id);
  std::uint32_t& passed = wave.barriers_passed[id == kOwnBarrier ? 0 : id == kClusterBarrier ? 2 : 1];
  if (passed == awaited.rounds) return;
  passed = awaited.rounds;
  wave.acquire(awaited.published);
  wave.state = Wave::State::kRunning;
}

void Workgroup::end(Wave& wave) {
  wave.state = Wave::State::kEnded;
  if (--own_.members == 0) {
    --cluster.barrier.members;
    return cluster.barrier.complete_if_full(wave_count());
  }
  for (int queue = 0; queue < kQueues; ++queue) wave.wait(static_cast<Queue>(queue), 0);
  wave.release(own_.gathered);
  if (wave.signalled_round > own_.rounds) --own_.signalled;
  own_.complete_if_full(wave_count());
}

}  // namespace wavemma::engine
