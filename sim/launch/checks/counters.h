// A wave's accesses in flight. The engine completes each at once; the counters say what a GPU would have guaranteed.
#pragma once

#include <array>
#include <optional>

#include "wavemma/sim/launch/program/op.h"

namespace wavemma::engine {

class RegisterSet {
 public:
  RegisterSet() { words_[RegisterMask::kOverflow] = ~std::uint64_t{0}; }

  /// These take up to 64 registers. Returns whether one of them was there.
  bool insert(int reg, int count = 1) {
    const auto [low, high] = halves(reg, count);
    const bool was_there = ((words_[reg / 64] & low) | (words_[reg / 64 + 1] & high)) != 0;
    words_[reg / 64] |= low;
    words_[reg / 64 + 1] |= high;
    return was_there;
  }
  void erase(int reg, int count = 1) {
    const auto [low, high] = halves(reg, count);
    words_[reg / 64] &= ~low;
    words_[reg / 64 + 1] &= ~high;
  }

  [[nodiscard]] bool meets(const RegisterMask& mask) const {
    const auto met = [&](std::size_t i) { return words_[mask.words[i]] & mask.bits[i]; };
    return (met(0) | met(1) | met(2) | met(3)) != 0;
  }

  /// The bits of these registers in the first one's word, and in the next.
  [[nodiscard]] static std::array<std::uint64_t, 2> halves(unsigned reg, int count) {
    return {low_bits(count) << reg % 64, low_bits(count) >> 1 >> (63 - reg % 64)};
  }

 private:
  std::array<std::uint64_t, RegisterMask::kWords> words_{};
};

class Counters {
 public:
  /// Registers that a load has yet to fill.
  struct Load {
    const Op* op;
    LaneMask lanes;
    std::uint32_t number;  ///< Within its queue, from 1.
    Word part;
    std::uint16_t reg;
    std::uint8_t words;
  };

  void reset();
  /// Counts an access. A wave stalls rather than have more than `most` in flight.
  void issue(Queue queue, int most) {
    Counter& counter = of(queue);
    if (++counter.issued - counter.completed > static_cast<std::uint32_t>(most)) complete(counter, most);
  }
  /// The access that was issued last fills these registers.
  void expect(Queue queue, const Arg& result, LaneMask lanes, const Op& op) {
    if (!result.is_register() || lanes == 0) return;
    Counter& counter = of(queue);
    counter.loads[counter.end++ % kMostLoads] = {&op, lanes, counter.issued, result.part(), result.reg, result.words};
    ++loads_in_flight_;
    if (pending_.insert(result.reg, result.words)) have_overlapped_ = true;
  }
  /// Completes all but the newest `allowed`. Scalar loads return in any order, so only 0 completes any of them.
  void wait(Queue queue, std::uint32_t allowed) {
    Counter& counter = of(queue);
    if (counter.issued - counter.completed > allowed && (queue != Queue::kScalar || allowed == 0))
      complete(counter, allowed);
  }

  [[nodiscard]] std::uint32_t issued(Queue queue) const { return of(queue).issued; }
  [[nodiscard]] std::uint32_t completed(Queue queue) const { return of(queue).completed; }
  [[nodiscard]] bool may_be_waiting(const RegisterMask& registers) const { return pending_.meets(registers); }

  struct Hazard {
    Load load;
    Queue queue;
    int lane;
    int newer;  ///< How many accesses of its queue follow the load: the most that a wait may allow.
  };
  /// A load in flight to these lanes of the operand. Those of the queue `overtaken` do not count.
  [[nodiscard]] std::optional<Hazard> hazard_for(const Arg& arg, LaneMask lanes, Queue overtaken) const;

 private:
  /// More than a counter holds.
  static constexpr std::uint32_t kMostLoads = 64;

  struct Counter {
    std::uint32_t issued = 0;
    std::uint32_t completed = 0;
    std::uint32_t oldest = 0;
    std::uint32_t end = 0;
    std::array<Load, kMostLoads> loads{};  ///< A ring.
  };

  [[nodiscard]] const Counter& of(Queue queue) const { return counters_[static_cast<std::size_t>(queue)]; }
  [[nodiscard]] Counter& of(Queue queue) { return counters_[static_cast<std::size_t>(queue)]; }
  void complete(Counter& counter, std::uint32_t allowed);

  std::array<Counter, kQueues> counters_;
  RegisterSet pending_;
  int loads_in_flight_ = 0;
  bool have_overlapped_ = false;  ///< Two loads in flight may have a register in common.
};

/// Reports `missing-wait` if the wave's instruction uses a register that a load has yet to fill.
void check_waits(Wave& wave, const Args& args);

/// The wait that covers a queue, in the target's assembly.
[[nodiscard]] std::string wait_for(const Wave& wave, Queue queue, int allowed);

/// `v4`, `a[0:3]`, `s2`, `vcc`.
[[nodiscard]] std::string register_name(const Wave& wave, const Arg& arg);

}  // namespace wavemma::engine
