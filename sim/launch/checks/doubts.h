// Decides whether a read of unwritten or contested memory matters. Compilers hoist loads out of their conditions, widen
// them and copy padding, so many such values are thrown away.
//
// A doubted register gets a second value: what it would hold had the read given other bytes. An instruction that only
// computes is run on both. The read counts as used once the two differ at a store, an address, a branch or EXEC.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "wavemma/sim/launch/checks/counters.h"

namespace wavemma::engine {

class Doubts {
 public:
  /// A doubted byte's second value differs by this. It makes 0x00 a negative number, and 0xff a finite one.
  static constexpr std::byte kChange{0xbf};

  void reset();
  [[nodiscard]] bool concern(const RegisterMask& registers) const {
    return !registers_.empty() && doubted_.meets(registers);
  }
  /// Runs the wave's instruction, which `concern`s them.
  void run(Wave& wave, const Args& args);
  /// The wave's instruction is a load. Calls fill(true), which must give `result` its second value, then fill(false).
  void load(Wave& wave, const Arg& result, const std::function<void(bool)>& fill);

  /// The result of this load is used whatever follows.
  void use(const Op& load) { used_ |= bit_of(load); }
  [[nodiscard]] bool is_used(const Op& load) const;
  /// The instruction is running on the second values, and will run again.
  [[nodiscard]] bool is_in_trial() const { return is_in_trial_; }

 private:
  using Lanes = std::array<Word, kMaxLanes>;
  /// A bit for each entry of loads_.
  using Loads = std::uint64_t;

  struct Doubt {
    Lanes change{};  ///< The XOR of the two values. A scalar register has one lane.
    Loads loads = 0;
  };

  [[nodiscard]] Loads bit_of(const Op& load);
  [[nodiscard]] LaneMask lanes_changed(const Arg& arg, Loads& loads) const;
  void compute(Wave& wave, const Args& args);
  void consume(Wave& wave, const Args& args);
  void set(int reg, const Doubt& doubt);

  std::map<int, Doubt> registers_;
  RegisterSet doubted_;
  std::vector<const Op*> loads_;
  Loads used_ = 0;
  bool is_in_trial_ = false;
};

}  // namespace wavemma::engine
