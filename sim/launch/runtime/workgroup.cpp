#include "wavemma/sim/launch/runtime/workgroup.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <climits>

#include "wavemma/sim/launch/runtime/jit_loader.h"

namespace wavemma {
namespace {

/// Then the next wave has its turn, in case this one is spinning until another sets a flag.
constexpr int kStepsInATurn = 1024;
/// For the builtins that run on a lane's stack. The odd cache line spreads the stacks over the cache's sets.
constexpr std::size_t kBuiltinStackBytes = (128 << 10) + 5 * 64;
constexpr int kEnded = INT_MAX;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

Workgroup::Workgroup(Dispatch& dispatch)
    : dispatch_(dispatch),
      fibers_(load_jit()),
      sites_(dispatch.program.sites),
      memory_(dispatch, findings_),
      matrix_unit_(dispatch.program, findings_),
      stack_bytes_(round_up(dispatch.program.compiled.stack_bytes, 4096) + kBuiltinStackBytes) {
  const Program& program = dispatch.program;
  const auto work_items = static_cast<int>(dispatch.options.block.volume());
  const std::size_t stride = round_up(program.compiled.value_bytes + 1, 64);
  waves_.resize(round_up(work_items, program.wave) / program.wave);
  values_.resize(waves_.size() * program.wave * stride);
  stacks_.reset(new std::byte[work_items * stack_bytes_]);  // NOLINT(modernize-make-unique): see the declaration.
  for (int index = 0; Wave& wave : waves_) {
    wave.call = {.target = program.target,
                 .wave = program.wave,
                 .values = &values_[index * program.wave * stride],
                 .stride = stride,
                 .wave_index = index,
                 .workgroup = this};
    wave.launched = ~std::uint64_t{0} >> (64 - std::min(program.wave, work_items - index * program.wave));
    ++index;
  }
}

void Workgroup::start(std::int64_t index) {
  index_ = index;
  position_ = dispatch_.options.grid.position(index);
  started_ = Clock::now();
  earlier_are_done_ = false;
  findings_.enter(position_);
  memory_.reset();
  for (Wave& wave : waves_) {
    wave.live = wave.call.active = wave.launched;
    wave.clock = {};
    wave.call.mode = {};
    for_each_lane(wave.call, [&](const LaneCall& lane) {
      const std::span stack(&stacks_[work_item_of(lane) * stack_bytes_], stack_bytes_);
      wave.lanes[lane.lane] = {.wave = &wave, .index = lane.lane, .fiber = fibers_.make(stack, run_lane)};
    });
  }
}

void Workgroup::run(std::int64_t index) {
  start(index);
  const auto is_stopped = [&] { return dispatch_.queue.is_stopped(index); };
  const auto can_run = [&](const Wave& wave) { return wave.live != 0 && !is_held(wave) && !is_stopped(); };
  while (std::ranges::any_of(waves_, can_run)) {
    for (Wave& wave : waves_) {
      if (!can_run(wave)) continue;
      for (int steps = 0; steps < kStepsInATurn && can_run(wave); ++steps) step(wave);
      if (wave.live != 0) check_time(wave);
    }
  }
  const auto stuck = std::ranges::find_if(waves_, [](const Wave& wave) { return wave.live != 0; });
  if (stuck != waves_.end() && !is_stopped()) {
    fail(FindingKind::kDeadlock, {stuck->call, stuck->call.first_active()},
         "waits at a barrier that some wave never signals");
  }
}

bool Workgroup::is_held(const Wave& wave) const {
  return std::ranges::any_of(
      waves_, [&](const Wave& other) { return other.clock.signalled < wave.clock.waited && other.live != 0; });
}

void Workgroup::step(Wave& wave) {
  for_each_lane(wave.call, [&](const LaneCall& active) {
    Lane& lane = wave.lanes[active.lane];
    fibers_.resume(lane.fiber, &lane);
  });
  if (lane_failure_) std::rethrow_exception(lane_failure_);

  int earliest = kEnded;
  std::uint64_t active = 0;
  for (std::uint64_t rest = wave.live; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const int site = wave.lanes[lane].site;
    if (site < earliest) active = 0;
    earliest = std::min(earliest, site);
    if (site == earliest) active |= std::uint64_t{1} << lane;
  }
  if (active == 0) return;
  wave.call.active = active;
  wave.call.site = &sites_[earliest];
  sites_[earliest].builtin->wave_wide(wave.call);
}

void Workgroup::check_time(const Wave& wave) {
  const double limit = dispatch_.options.time_limit;
  if (limit <= 0 || std::chrono::duration<double>(Clock::now() - started_).count() < limit ||
      dispatch_.queue.is_stopped(index_))
    return;
  fail(FindingKind::kTimeLimit, {wave.call, std::countr_zero(wave.live)},
       fmt::format("the workgroup is still running at the time limit of {} s", limit));
  dispatch_.queue.stop_after(-1);
}

bool Workgroup::signal_barrier(const WaveCall& call) {
  Wave& wave = waves_[call.wave_index];
  if (call.active != wave.launched) {
    const bool others_returned = call.active == wave.live;
    const int absent = std::countr_zero((others_returned ? wave.launched : wave.live) & ~call.active);
    findings_.add(FindingKind::kPartialBarrier, others_returned ? Severity::kWarning : Severity::kError, {call, absent},
                  [&] {
                    return fmt::format("this lane {} a barrier that {} of the wave's {} lanes reach",
                                       others_returned ? "has returned before" : "does not come to",
                                       std::popcount(call.active), std::popcount(wave.launched));
                  });
  }
  const bool first =
      std::ranges::none_of(waves_, [&](const Wave& other) { return other.clock.signalled > wave.clock.signalled; });
  ++wave.clock.signalled;
  return first;
}

void Workgroup::end_lanes(const WaveCall& call) {
  Wave& wave = waves_[call.wave_index];
  wave.live &= ~call.active;
  wave.call.active = 0;
}

void Workgroup::fail(FindingKind kind, const LaneCall& call, const std::string& message) {
  findings_.add(kind, Severity::kError, call, [&] { return message; });
  dispatch_.queue.stop_after(index_ - 1);
}

void Workgroup::wait_for_earlier_workgroups() {
  if (std::exchange(earlier_are_done_, true)) return;
  const Clock::time_point before = Clock::now();
  dispatch_.queue.wait_for_all_before(index_);
  started_ += Clock::now() - before;
}

#ifdef __clang__
// UBSan would look for a function's type before the compiled code, where there may be no page.
[[clang::no_sanitize("function")]]
#endif
void Workgroup::run_lane(FiberSwitch start) {
  Lane& lane = *static_cast<Lane*>(start.data);
  const WaveCall& call = lane.wave->call;
  Workgroup& self = *call.workgroup;
  self.fibers_.arrive(start);
  self.dispatch_.program.compiled.entry(&lane, call.values + lane.index * call.stride, self.dispatch_.memory.kernarg(),
                                        call_alone, call_with_wave);
  lane.wave->live &= ~(std::uint64_t{1} << lane.index);
  call_with_wave(&lane, kEnded);
}

void Workgroup::call_alone(void* lane, int site) {
  const Lane& caller = *static_cast<Lane*>(lane);
  WaveCall& call = caller.wave->call;
  Workgroup& self = *call.workgroup;
  call.site = &self.sites_[site];
  const Builtin& builtin = *self.sites_[site].builtin;
  try {
    const int elements = builtin.elementwise ? call.site->results.front().type.elements : 1;
    for (int element = 0; element < elements; ++element) builtin.per_lane({call, caller.index, element});
    return;
  } catch (...) {
    self.lane_failure_ = std::current_exception();  // Compiled code cannot be unwound.
  }
  call_with_wave(lane, kEnded);
}

void Workgroup::call_with_wave(void* lane, int site) {
  Lane& caller = *static_cast<Lane*>(lane);
  Workgroup& self = *caller.wave->call.workgroup;
  caller.site = site;
  self.fibers_.yield();
}

}  // namespace wavemma
