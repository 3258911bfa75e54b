// Runs workgroups on one thread, each work-item as a fiber.
//
// A lane runs until it comes to a site that concerns its wave: a store, a cross-lane operation, a barrier. Sites are
// numbered in reconvergence order, so the lanes at the lowest are the ones that a GPU would have active. The site is
// carried out for them together, and they go on. That is lockstep, as far as a kernel can tell.
#pragma once

#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <vector>

#include "wavemma/sim/launch/runtime/fiber.h"
#include "wavemma/sim/launch/runtime/matrix_unit.h"
#include "wavemma/sim/launch/runtime/memory.h"

namespace wavemma {

/// The lane's number within its workgroup.
[[nodiscard]] inline int work_item_of(const LaneCall& call) {
  return call.wave.wave_index * call.wave.wave + call.lane;
}

class Workgroup {
 public:
  explicit Workgroup(Dispatch& dispatch);
  Workgroup(const Workgroup&) = delete;
  Workgroup& operator=(const Workgroup&) = delete;

  /// Runs the workgroup with this number to its end, or until the dispatch's queue stops it.
  void run(std::int64_t index);

  [[nodiscard]] const Dispatch& dispatch() const { return dispatch_; }
  [[nodiscard]] const Dim3& position() const { return position_; }
  [[nodiscard]] FindingLog& findings() { return findings_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  [[nodiscard]] MatrixUnit& matrix_unit() { return matrix_unit_; }
  [[nodiscard]] BarrierClock clock_of(int wave) const { return waves_[wave].clock; }

  /// Tells whether this wave is the first to arrive.
  bool signal_barrier(const WaveCall& call);
  /// Holds the wave, once the call returns, until every wave has signalled or ended.
  void wait_at_barrier(const WaveCall& call) { ++waves_[call.wave_index].clock.waited; }
  void set_mode(const WaveCall& call, const Mode& mode) { waves_[call.wave_index].call.mode = mode; }
  void end_lanes(const WaveCall& call);
  /// Reports an error, and ends the launch.
  void fail(FindingKind kind, const LaneCall& call, const std::string& message);
  /// For global atomics, which thereby take effect in the order of the workgroups' numbers.
  void wait_for_earlier_workgroups();

 private:
  using Clock = std::chrono::steady_clock;
  struct Wave;

  struct Lane {
    Wave* wave = nullptr;
    int index = 0;
    int site = 0;  ///< Where it waits.
    Fiber fiber;
  };

  struct Wave {
    WaveCall call;  ///< The latest. Its active lanes are the ones to go on.
    std::array<Lane, 64> lanes;
    std::uint64_t launched = 0;
    std::uint64_t live = 0;
    BarrierClock clock;
  };

  void start(std::int64_t index);
  [[nodiscard]] bool is_held(const Wave& wave) const;
  void step(Wave& wave);
  void check_time(const Wave& wave);

  // These run on a lane's fiber.
  static void run_lane(FiberSwitch start);
  static void call_alone(void* lane, int site);
  static void call_with_wave(void* lane, int site);

  Dispatch& dispatch_;
  FiberSwitcher fibers_;
  const std::vector<Site>& sites_;
  FindingLog findings_;
  Memory memory_;
  MatrixUnit matrix_unit_;
  std::vector<Wave> waves_;
  std::vector<std::byte> values_;
  std::size_t stack_bytes_;
  std::unique_ptr<std::byte[]> stacks_;  // NOLINT(modernize-avoid-c-arrays): a vector would touch every page.

  std::int64_t index_ = 0;
  Dim3 position_;
  Clock::time_point started_;
  bool earlier_are_done_ = false;
  std::exception_ptr lane_failure_;
};

}  // namespace wavemma
