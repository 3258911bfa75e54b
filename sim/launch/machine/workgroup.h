// Workgroups, their barriers, and the clusters in which they run.
#pragma once

#include <chrono>
#include <deque>

#include "wavemma/sim/launch/machine/worker.h"
#include "wavemma/sim/launch/memory/lds.h"

namespace wavemma::engine {

struct Barrier {
  int members = 0;
  int signalled = 0;
  std::uint32_t rounds = 0;  ///< How often it has completed.
  Clocks gathered;
  Clocks published;  ///< As they were when it last completed.

  void reset(int member_count, int waves);
  void complete_if_full(int waves);
};

class Cluster;

class Workgroup {
 public:
  /// The numbers by which instructions name barriers. Those from 1 on are the named ones.
  static constexpr int kOwnBarrier = -1;
  static constexpr int kClusterBarrier = -3;
  static constexpr int kNamedBarriers = 16;

  Workgroup(Cluster& whole, Worker& worker);
  Workgroup(const Workgroup&) = delete;
  Workgroup& operator=(const Workgroup&) = delete;

  /// `within` is its position in its cluster.
  void start(const Dim3& at, const Dim3& within);

  /// Null for one on which instructions have no effect.
  [[nodiscard]] Barrier* barrier(int id);
  /// Returns whether it is the first signal of this round.
  bool signal(Wave& wave, int id);
  void wait(Wave& wave, int id);
  /// Lets the wave go on, if the barrier that it waits at has completed.
  void try_to_pass(Wave& wave);
  void end(Wave& wave);

  [[nodiscard]] int wave_count() const { return static_cast<int>(waves.size()); }

  Cluster& cluster;
  Dim3 position;
  Dim3 position_in_cluster;
  std::int64_t number = 0;  ///< In the grid; x varies fastest.
  std::vector<Wave> waves;
  Lds lds;

 private:
  Barrier own_;
  std::map<int, Barrier> named_;
  std::array<int, kMaxWaves> awaited_{};
};

/// The workgroups that must run together. Without clusters it is one.
class Cluster {
 public:
  explicit Cluster(Worker& worker);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  void start(std::int64_t index);
  /// Its waves take turns in a fixed order. Returns true when all have ended, and false if they seem to wait for
  /// another cluster.
  [[nodiscard]] bool run();
  /// So that atomics take effect in the order of the workgroups.
  void wait_for_earlier_ones();
  /// Reports the suspicions that have come true.
  void conclude();

  Barrier barrier;
  std::deque<Workgroup> groups;
  std::chrono::steady_clock::time_point started;  ///< For the time limit.

 private:
  void check_time(Wave& wave);

  Worker& worker_;
  std::int64_t index_ = 0;
  bool is_earliest_ = false;
};

/// Sets a wave's registers as the kernel descriptor asks.
void initialise(Wave& wave);

inline const Program& Wave::program() const { return worker->program; }

}  // namespace wavemma::engine
