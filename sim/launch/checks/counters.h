// A wave's accesses in flight. The engine completes each at once; the counters say what a GPU would have guaranteed.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

class RegisterSet {
 public:
  void insert(int reg) { bytes_[reg / 8] |= 1 << reg % 8; }
  void erase(int reg) { bytes_[reg / 8] &= ~(1 << reg % 8); }

  /// It is asked about every instruction, so it has no branch.
  [[nodiscard]] bool meets(const Args& args) const {
    std::uint64_t met = 0;
    for (const Arg& arg : args.d) met |= within(arg);
    for (const Arg& arg : args.s) met |= within(arg);
    return met != 0;
  }

 private:
  [[nodiscard]] std::uint64_t within(const Arg& arg) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes_[arg.reg / 8], sizeof bits);
    return bits >> arg.reg % 8 & ((std::uint64_t{1} << arg.words) - 1);
  }

  std::array<std::uint8_t, kRegisterCount / 8 + 8> bytes_{};
};

class Counters {
 public:
  /// Registers that a load has yet to fill.
  struct Load {
    Arg result;
    LaneMask lanes;
    const Op* op;
    std::uint32_t number;  ///< Within its queue, from 1.
  };

  void reset();
  /// Counts an access. A wave stalls rather than have more than `most` in flight.
  void issue(Queue queue, int most);
  /// The access that was issued last fills these registers.
  void expect(Queue queue, const Arg& result, LaneMask lanes, const Op& op);
  /// Completes all but the newest `allowed`. Scalar loads return in any order, so only 0 completes any of them.
  void wait(Queue queue, std::uint32_t allowed);

  [[nodiscard]] std::uint32_t issued(Queue queue) const { return of(queue).issued; }
  [[nodiscard]] std::uint32_t completed(Queue queue) const { return of(queue).completed; }
  [[nodiscard]] bool may_be_waiting(const Args& args) const { return loads_in_flight_ != 0 && pending_.meets(args); }

  struct Hazard {
    Load load;
    Queue queue;
    int lane;
    int newer;  ///< How many accesses of its queue follow the load: the most that a wait may allow.
  };
  /// A load in flight to these lanes of the operand. Those of the queue `overtaken` do not count.
  [[nodiscard]] std::optional<Hazard> hazard_for(const Arg& arg, LaneMask lanes, Queue overtaken) const;

 private:
  struct Counter {
    std::uint32_t issued = 0;
    std::uint32_t completed = 0;
    std::vector<Load> loads;
    std::size_t oldest = 0;
  };

  [[nodiscard]] const Counter& of(Queue queue) const { return counters_[static_cast<std::size_t>(queue)]; }
  [[nodiscard]] Counter& of(Queue queue) { return counters_[static_cast<std::size_t>(queue)]; }
  void complete(Counter& counter, std::uint32_t allowed);

  std::array<Counter, kQueues> counters_;
  RegisterSet pending_;
  std::array<std::uint16_t, kRegisterCount> loads_to_{};
  int loads_in_flight_ = 0;
};

/// Reports `missing-wait` if the wave's instruction uses a register that a load has yet to fill.
void check_waits(Wave& wave, const Args& args);

/// The wait that covers a queue, in the target's assembly.
[[nodiscard]] std::string wait_for(const Wave& wave, Queue queue, int allowed);

/// `v4`, `a[0:3]`, `s2`, `vcc`.
[[nodiscard]] std::string register_name(const Wave& wave, const Arg& arg);

}  // namespace wavemma::engine
