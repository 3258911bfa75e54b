// One instruction on a wave's registers.
#pragma once

#include <memory>

#include "wavemma/layouts/copies.h"
#include "wavemma/layouts/registers.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/sim/path.h"

namespace wavemma {

struct WaveResult {
  Registers d;
  /// The operation's, lowered if the inputs have an unknown effect on silicon: unequal copies, unordered indices.
  Evidence evidence;
  Copies copies = Copies::kEqual;
};

/// An instruction, prepared for running many times. It owns scratch memory, so each thread needs its own.
class WaveExecutor {
 public:
  explicit WaveExecutor(const Datapath& datapath, Path path = Path::kVector);
  WaveExecutor(WaveExecutor&&) noexcept;
  WaveExecutor& operator=(WaveExecutor&&) noexcept;
  ~WaveExecutor();

  /// Throws Error if an operand is missing, is not the instruction's, or has the wrong size.
  [[nodiscard]] WaveResult run(const WaveOperands& operands);

  class Implementation;

 private:
  std::unique_ptr<Implementation> implementation_;
};

/// Runs the instruction once, by the scalar definition.
[[nodiscard]] WaveResult execute(const Datapath& datapath, const WaveOperands& operands);

}  // namespace wavemma
