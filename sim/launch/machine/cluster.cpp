#include <fmt/core.h>

#include "wavemma/sim/launch/machine/dispatch.h"

namespace wavemma::engine {
namespace {

using Clock = std::chrono::steady_clock;

/// Then the next wave has its turn, in case this one is spinning until another sets a flag.
constexpr int kInstructionsInATurn = 8192;
/// Then a wave is taken to wait for another workgroup.
constexpr int kMostFruitlessPolls = 32;

}  // namespace

Cluster::Cluster(Worker& worker) : worker_(worker) {
  for (std::int64_t i = 0; i < worker.dispatch.cluster_size.volume(); ++i) groups.emplace_back(*this, worker);
}

void Cluster::start(std::int64_t index) {
  const Dim3& size = worker_.dispatch.cluster_size;
  const Dim3 corner = worker_.dispatch.clusters.position(index);
  index_ = index;
  is_earliest_ = false;
  started = Clock::now();
  barrier.reset(static_cast<int>(groups.size()), 0);
  for (std::int64_t i = 0; Workgroup& group : groups) {
    const Dim3 at = size.position(i++);
    group.start({corner.x * size.x + at.x, corner.y * size.y + at.y, corner.z * size.z + at.z}, at);
  }
}

bool Cluster::run() {
  for (;;) {
    Wave* unfinished = nullptr;
    bool has_run = false;
    bool is_polling = false;
    for (Workgroup& group : groups) {
      for (Wave& wave : group.waves) {
        if (wave.state == Wave::State::kAtBarrier) group.try_to_pass(wave);
        if (wave.state == Wave::State::kRunning || wave.state == Wave::State::kYielding) {
          wave.state = Wave::State::kRunning;
          run_instructions(wave, kInstructionsInATurn);
          has_run = true;
        }
        if (wave.fruitless_polls >= kMostFruitlessPolls) {
          wave.fruitless_polls = 0;
          is_polling = true;
        }
        // One that is not at a barrier says most about a time limit.
        const bool says_more = unfinished == nullptr ||
                               (unfinished->state == Wave::State::kAtBarrier && wave.state != Wave::State::kAtBarrier);
        if (wave.state != Wave::State::kEnded && says_more) unfinished = &wave;
      }
    }
    if (unfinished == nullptr) break;
    if (!has_run) unfinished->fail(FindingKind::kDeadlock, "waits at a barrier that some wave never signals");
    check_time(*unfinished);
    if (is_polling && worker_.dispatch.has_rivals) return false;
  }
  conclude();
  return true;
}

void Cluster::check_time(Wave& wave) {
  const Clock::time_point now = Clock::now();
  worker_.dispatch.check_in(worker_, now);
  const double limit = worker_.options.time_limit;
  if (limit > 0 && std::chrono::duration<double>(now - started).count() >= limit)
    wave.fail(FindingKind::kTimeLimit, fmt::format("the workgroup is still running at the time limit of {} s", limit));
}

void Cluster::wait_for_earlier_ones() {
  if (std::exchange(is_earliest_, true) || worker_.attempt.careful) return;
  const Clock::time_point before = Clock::now();
  worker_.dispatch.wait_for_all_before(index_, worker_);
  started += Clock::now() - before;
}

void Cluster::conclude() {
  for (Workgroup& group : groups) {
    for (Wave& wave : group.waves) {
      for (Suspicion& suspicion : std::exchange(wave.suspicions, {})) {
        if (wave.doubts.is_used(*suspicion.load)) worker_.findings.add(*suspicion.op, std::move(suspicion.finding));
      }
    }
  }
}

}  // namespace wavemma::engine
